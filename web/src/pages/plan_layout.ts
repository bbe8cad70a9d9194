// The scheduler counts a node's CPUs, and the plan must show them somewhere in the node's row.

export interface Tenancy {
  from: number;
  until: number;
  cpus: number;
}

/** Neighbouring CPUs, counted from 0. */
export interface Band {
  first: number;
  count: number;
}

function bandsOf(cpus: number[]): Band[] {
  const bands: Band[] = [];
  for (const cpu of cpus) {
    const last = bands.at(-1);
    if (last && last.first + last.count === cpu) last.count += 1;
    else bands.push({ first: cpu, count: 1 });
  }
  return bands;
}

/**
 * The bands of each tenancy: one if there is room for that, and else several. Two overlap only where the node is
 * oversubscribed.
 */
export function stack<T extends Tenancy>(size: number, tenancies: readonly T[]): [T, Band[]][] {
  const cpus = Array.from({ length: size }, (_, number) => ({ number, freeAt: -Infinity }));
  const inOrder = [...tenancies].sort((one, other) => one.from - other.from || other.until - one.until);
  return inOrder.map((tenancy) => {
    const free = cpus.filter(({ freeAt }) => freeAt <= tenancy.from);
    const room = bandsOf(free.map(({ number }) => number)).find(({ count }) => count >= tenancy.cpus);
    const candidates = room
      ? cpus.slice(room.first)
      : free.concat(cpus.filter(({ freeAt }) => freeAt > tenancy.from).sort((one, other) => one.freeAt - other.freeAt));
    const taken = candidates.slice(0, tenancy.cpus);
    for (const cpu of taken) cpu.freeAt = Math.max(cpu.freeAt, tenancy.until);
    return [tenancy, bandsOf(taken.map(({ number }) => number).sort((one, other) => one - other))];
  });
}
