export type Amounts = Record<string, number> & { "memory-mb": number; vcores: number };

export const MEMORY = "memory-mb";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export function count(number: number): string {
  return whole.format(number);
}

export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function bytes(size: number): string {
  const units = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];
  const power = size < 1024 ? 0 : Math.min(Math.floor(Math.log2(size) / 10), units.length - 1);
  const figure = size / 1024 ** power;
  return `${(figure < 100 ? brief : whole).format(figure)} ${units[power]}`;
}

export function memory(mb: number): string {
  return mb === 0 ? "0" : bytes(mb * 1024 ** 2);
}

export function amount(type: string, value: number): string {
  return type === MEMORY ? memory(value) : count(value);
}

export function typeName(type: string): string {
  return type === MEMORY ? "Memory" : type === "vcores" ? "Vcores" : type;
}

/** "2 GB, 1 vcore", and any other type that is not zero. */
export function amounts(all: Amounts): string {
  const { "memory-mb": mb, vcores, ...others } = all;
  if (Object.values(all).every((value) => value === 0)) return "–";
  const rest = Object.entries(others).filter(([, value]) => value !== 0);
  const parts = rest.map(([type, value]) => `${count(value)} ${type}`);
  return [memory(mb), counted(vcores, "vcore"), ...parts].join(", ");
}

export function part(some: number, all: number): number {
  return all > 0 ? some / all : 0;
}

export function percent(fraction: number): string {
  return fraction > 0 && fraction < 0.005 ? "<1%" : `${count(fraction * 100)}%`;
}

export function duration(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds} s`;
  if (hours === 0) return `${minutes} min ${seconds % 60} s`;
  if (hours < 24) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** In the reader's time zone, with the date unless it is today. 0 is "not yet". */
export function time(epochMs: number): string {
  if (epochMs <= 0) return "–";
  const day = calendar.format(epochMs);
  return day === calendar.format() ? clock.format(epochMs) : `${day}, ${clock.format(epochMs)}`;
}

export function partitionName(label: string): string {
  return label || "Default partition";
}

/** "NEW_SAVING" as "New saving". */
export function stateName(state: string): string {
  return state.charAt(0) + state.slice(1).toLowerCase().replace(/_/g, " ");
}
