// A portal's session, through the client that is generated beside this as api.ts. It must compile, and then pass.

import { Api, V0044JobDescMsg, V0044OpenapiResp } from "./api";

declare const process: { argv: string[]; env: Record<string, string | undefined>; exitCode: number; cwd(): string };

const client = new Api({
  baseUrl: process.argv[2],
  baseApiParams: { headers: { Authorization: `Bearer ${process.env["SLURM_JWT"]}` } },
}).slurm;

function expect(what: string, got: unknown, wanted: unknown): void {
  if (JSON.stringify(got) !== JSON.stringify(wanted)) throw new Error(`${what} is ${JSON.stringify(got)}`);
}

async function runJob(): Promise<void> {
  const job: V0044JobDescMsg = {
    script: "#!/bin/sh\necho $GREETING",
    environment: ["GREETING=hello"],
    current_working_directory: process.cwd(),
    standard_output: "generated.out",
    time_limit: { set: true, number: 5 },
    hold: true,
  };
  const id = String((await client.slurmV0044PostJobSubmit({ job })).data.job_id);
  const read = async () => (await client.slurmV0044GetJob(id)).data.jobs?.[0];
  expect("a held job's state", (await read())?.job_state, ["PENDING"]);
  await client.slurmV0044PostJob(id, { name: "renamed", hold: false });
  while ((await read())?.exit_code?.status?.[0] === "PENDING" || (await read())?.job_state?.includes("COMPLETING"));
  const ended = await read();
  expect("the job", [ended?.name, ended?.job_state, ended?.time_limit?.number], ["renamed", ["COMPLETED"], 5]);
}

async function drainNode(): Promise<void> {
  await client.slurmV0044PostNode("n1", { state: ["DRAIN"], reason: "fan" });
  const node = (await client.slurmV0044GetNodes()).data.nodes?.[0];
  expect("the node", [node?.state, node?.reason], [["IDLE", "DRAIN"], "fan"]);
}

async function main(): Promise<void> {
  expect("the ping", (await client.slurmV0044GetPing()).data.pings?.[0]?.responding, true);
  await runJob();
  await drainNode();
  const refusal = await client.slurmV0044DeleteJob("999").then(
    () => undefined,
    (response: { error: V0044OpenapiResp }) => response.error,
  );
  expect("the error for no such job", refusal?.errors?.[0]?.error_number, 2017);
}

main().catch((cause: unknown) => {
  console.error(cause);
  process.exitCode = 1;
});
