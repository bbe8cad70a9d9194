// Requests to the controller. The token goes in a header and there are no cookies, so no other site can act for a user.

export const TOKEN_KEY = "allot.token";

export class Failure extends Error {
  constructor(
    message: string,
    /** 0 if there was no answer. */
    readonly status: number,
  ) {
    super(message);
  }

  get isAway(): boolean {
    return this.status === 0 || this.status === 502 || this.status === 503 || this.status === 504;
  }

  static of(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure("The controller is not answering.", 0);
  }
}

/** Sends "refused" when the stored token is. */
export const tokenEvents = new EventTarget();

export type Query = Record<string, string | undefined>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given).toString()}`;
}

interface Envelope {
  errors?: { description?: string; error?: string }[];
}

function complaintIn(answer: Envelope): string | undefined {
  const first = answer.errors?.[0];
  return [first?.description, first?.error].find(Boolean);
}

interface Options {
  body?: object;
  token?: string;
  patienceMs?: number;
}

/** Throws a Failure unless the answer is a success. */
export async function send(method: string, url: string, options: Options = {}): Promise<Response> {
  const token = options.token ?? localStorage.getItem(TOKEN_KEY) ?? "";
  const response = await fetch(url, {
    method,
    headers: { Authorization: `Bearer ${token}`, ...(options.body && { "Content-Type": "application/json" }) },
    body: options.body && JSON.stringify(options.body),
    cache: "no-store",
    credentials: "omit",
    signal: AbortSignal.timeout(options.patienceMs ?? 15_000),
  }).catch((error: unknown) => {
    throw Failure.of(error);
  });
  if (response.ok) return response;
  if (response.status === 401 && token === localStorage.getItem(TOKEN_KEY)) {
    tokenEvents.dispatchEvent(new Event("refused"));
  }
  const answer = (await response.json().catch(() => ({}))) as Envelope;
  throw new Failure(complaintIn(answer) ?? `The controller answered ${response.status}.`, response.status);
}

export async function ask<Answer extends object>(method: string, url: string, options?: Options): Promise<Answer> {
  const response = await send(method, url, options);
  const answer = (await response.json()) as Answer;
  const complaint = complaintIn(answer);
  if (complaint) throw new Failure(complaint, response.status);
  return answer;
}

export const OURS = "/allot/v1";
export const SLURM = "/slurm/v0.0.44";
