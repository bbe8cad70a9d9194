// The address holds the page and its filters, as in `#/jobs?state=pending`, so that any view can be linked to.

import { type Query, withQuery } from "./api";
import { redraw } from "./redraw";

export interface Place {
  page: string;
  /** The `12` of `#/jobs/12`. */
  item: string | undefined;
  query: Query;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function here(): Place {
  const [, page = "", item, query] = /^#?\/?([^/?]*)\/?([^?]+)?\??(.*)$/.exec(location.hash) ?? [];
  return { page, item: item && decoded(item), query: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(page: string, query?: Query): string {
  return withQuery(`#/${page}`, query);
}

export function jobHref(id: string): string {
  return href(`jobs/${encodeURIComponent(id)}`);
}

/** The cursors of the pages before this one. */
export function trail(): string[] {
  return Array.isArray(history.state) ? (history.state as string[]) : [];
}

/** Changes filters in place. A list goes back to its first page unless `changes` has a cursor. */
export function refine(changes: Query, earlier: string[] = []): void {
  const { page, query } = here();
  history.replaceState(earlier, "", href(page, { ...query, cursor: undefined, ...changes }));
  redraw();
}
