import { SLURM } from "../api";
import { legend } from "../chart";
import { h, type View } from "../dom";
import { watch } from "../feed";
import { count, moment, UNKNOWN } from "../format";
import { clipped, type Column, empty, heading, loaded, meter, muted, table } from "../parts";

interface Licence {
  LicenseName: string;
  Total: number;
  Used: number;
  Free: number;
  Reserved: number;
  Remote: boolean;
  LastDeficit: number;
  LastUpdate: number;
}

const HOLDERS = [
  { label: "Used", tone: "blue", of: (licence: Licence) => licence.Used },
  { label: "Reserved", tone: "violet", of: (licence: Licence) => licence.Reserved },
  { label: "Used elsewhere", tone: "amber", of: (licence: Licence) => (licence.Remote ? licence.LastDeficit : null) },
];

function source({ Remote, LastUpdate }: Licence): View {
  return muted(Remote ? `A licence server${LastUpdate > 0 ? `, as of ${moment(LastUpdate)}` : ""}` : "slurm.conf");
}

function figure(title: string, of: (licence: Licence) => number | null): Column<Licence> {
  const cell = (licence: Licence) => {
    const value = of(licence);
    return value ? count(value) : muted(value ?? UNKNOWN);
  };
  return { title, width: title.length > 8 ? "8rem" : "6rem", isNumber: true, cell };
}

const COLUMNS: Column<Licence>[] = [
  { title: "Licence", width: "14rem", cell: (licence) => h("strong", clipped(licence.LicenseName)) },
  {
    title: "Taken",
    cell: (licence) => meter(...HOLDERS.map(({ tone, of }) => ({ tone, share: (of(licence) ?? 0) / licence.Total }))),
  },
  ...HOLDERS.map(({ label, of }) => figure(label, of)),
  figure("Free", (licence) => licence.Free),
  figure("Total", (licence) => licence.Total),
  { title: "Counted by", width: "15rem", cell: source },
];

export function licencesPage(): View {
  const list = ({ licenses }: { licenses: Licence[] }) =>
    h(
      "section.card",
      licenses.length > 0
        ? [table("Licences", COLUMNS, licenses, (licence) => licence.LicenseName), h("footer.pager", legend(HOLDERS))]
        : empty(
            "This cluster has no licences",
            "Licenses= in slurm.conf declares them, and so does sacctmgr add resource.",
          ),
    );
  return [heading("Licences"), loaded(watch<{ licenses: Licence[] }>(`${SLURM}/licenses`), list)];
}
