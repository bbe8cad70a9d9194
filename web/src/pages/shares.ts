import { SLURM } from "../api";
import { textFilter } from "../controls";
import { h, type View } from "../dom";
import { SELDOM_MS, watch } from "../feed";
import { amount, count, percent, UNKNOWN } from "../format";
import { type Column, empty, gauge, heading, loaded, muted, table } from "../parts";
import { here, href } from "../place";
import { redraw } from "../redraw";
import type { Visitor } from "../session";

/** How Slurm's API gives a number that may be missing. */
interface Optional {
  set: boolean;
  infinite: boolean;
  number: number;
}

interface Share {
  id: number;
  name: string;
  parent: string;
  partition: string;
  type: string[];
  shares: Optional;
  shares_normalized: Optional;
  usage: number;
  effective_usage: Optional;
  fairshare: { factor: Optional; level: Optional };
}

interface Row {
  share: Share;
  depth: number;
  /** Undefined if nothing is below it. */
  isOpen: boolean | undefined;
}

const MOST_ROWS = 500;
const MOST_SHOWN_OPEN = 100;

const toggled = new Map<number, boolean>();

const isUser = (share: Share) => share.type.includes("USER");
const valueOf = ({ set, infinite, number }: Optional) => (infinite ? Infinity : set ? number : null);

/** A long tree is at first open only down to the visitor, and a search opens the way to what it finds. */
function visibleRows(shares: Share[], user: string, search: string): Row[] {
  const accounts = new Map(shares.filter((share) => !isUser(share)).map((share) => [share.name, share]));
  const parentOf = (share: Share) =>
    share.parent === share.name && !isUser(share) ? undefined : accounts.get(share.parent);
  const children = new Map<Share | undefined, Share[]>();
  const onTheWay = new Set<Share>();
  const isSought = (share: Share) =>
    search ? share.name.toLowerCase().includes(search) : isUser(share) && share.name === user;
  for (const share of shares) {
    const siblings = children.get(parentOf(share)) ?? [];
    children.set(parentOf(share), siblings);
    siblings.push(share);
    if (!isSought(share)) continue;
    for (let above = parentOf(share); above && !onTheWay.has(above); above = parentOf(above)) onTheWay.add(above);
  }
  const rows: Row[] = [];
  const add = (parent: Share | undefined, depth: number, isFound: boolean) => {
    for (const share of children.get(parent) ?? []) {
      if (rows.length > MOST_ROWS) return;
      if (!isFound && !isSought(share) && !onTheWay.has(share)) continue;
      const opensItself = depth === 0 || onTheWay.has(share) || shares.length <= MOST_SHOWN_OPEN;
      const isOpen = children.has(share) ? (toggled.get(share.id) ?? opensItself) : undefined;
      rows.push({ share, depth, isOpen });
      if (isOpen) add(share, depth + 1, isFound || isSought(share));
    }
  };
  add(undefined, 0, !search);
  return rows;
}

function branch({ share, depth, isOpen }: Row, user: string): View {
  const open = (wanted: boolean) => {
    toggled.set(share.id, wanted);
    redraw();
  };
  const onkeydown = ({ key }: KeyboardEvent) => {
    if (key === "ArrowRight" || key === "ArrowLeft") open(key === "ArrowRight");
  };
  const jobs = href("jobs", isUser(share) ? { user: share.name, account: share.parent } : { account: share.name });
  return h(
    "span.branch",
    { style: { "padding-left": `${depth * 1.25}rem` } },
    isOpen === undefined
      ? h("a", { href: jobs, class: !isUser(share) && "account" }, share.name)
      : h(
          "button.link.account",
          { "aria-expanded": String(isOpen), onclick: () => open(!isOpen), onkeydown },
          share.name,
        ),
    share.partition && muted(`in ${share.partition}`),
    isUser(share) && share.name === user && h("span.tag", "you"),
  );
}

function fraction(optional: Optional, tone: string, write: (value: number) => string = percent): View {
  const share = valueOf(optional);
  return share === null ? muted(UNKNOWN) : gauge(write(share), { share, tone });
}

function figure(optional: Optional, write: (value: number) => string): View {
  const value = valueOf(optional);
  return value === null ? muted(UNKNOWN) : value === Infinity ? "∞" : write(value);
}

const isRoot = (share: Share) => !isUser(share) && share.name === "root";

function usage({ share }: Row): View {
  if (isRoot(share)) return muted(UNKNOWN);
  const isOver = (valueOf(share.effective_usage) ?? 0) > (valueOf(share.shares_normalized) ?? Infinity);
  return fraction(share.effective_usage, isOver ? "amber" : "blue");
}

const FIGURES: Column<Row>[] = [
  { title: "Shares", width: "6rem", isNumber: true, cell: ({ share }) => figure(share.shares, count) },
  {
    title: "Entitled to",
    help: "NormShares",
    cell: ({ share }) => (isRoot(share) ? muted(UNKNOWN) : fraction(share.shares_normalized, "grey")),
  },
  { title: "Has used", help: "EffectvUsage", cell: usage },
  {
    title: "Billed hours",
    help: "RawUsage",
    width: "8rem",
    isNumber: true,
    cell: ({ share }) => amount(share.usage / 3600),
  },
  {
    title: "Level",
    help: "LevelFS: above 1 for those who have had less than their share",
    width: "6rem",
    isNumber: true,
    cell: ({ share }) => figure(share.fairshare.level, (level) => (level < 100 ? level.toFixed(2) : count(level))),
  },
  {
    title: "Fair-share factor",
    help: "FairShare: the higher, the sooner this user's jobs start",
    cell: ({ share }) => fraction(share.fairshare.factor, "teal", (factor) => factor.toFixed(2)),
  },
];

export function sharesPage({ user }: Visitor): View {
  const search = here().query.name?.toLowerCase() ?? "";
  const tree = ({ shares: { shares } }: { shares: { shares: Share[] } }) => {
    const rows = visibleRows(shares, user, search);
    if (rows.length === 0) {
      return h(
        "section.card",
        search ? empty("Nobody matches") : empty("There are no accounts", "sacctmgr adds them."),
      );
    }
    const columns = [{ title: "Account or user", width: "24%", cell: (row: Row) => branch(row, user) }, ...FIGURES];
    const footnote =
      rows.length > MOST_ROWS
        ? `Only the first ${MOST_ROWS} rows are shown. Search, or close an account, to see others.`
        : "Use is amber where it is more than the share. Shares, use and factors are as of the last update of priorities.";
    return h(
      "section.card",
      table("Fair share", columns, rows.slice(0, MOST_ROWS), ({ share }) => String(share.id)),
      h("footer.pager", muted(footnote)),
    );
  };
  return [
    heading("Fair share", textFilter("name", "Account or user")),
    loaded(watch<{ shares: { shares: Share[] } }>(`${SLURM}/shares`, {}, SELDOM_MS), tree),
  ];
}
