// What data.go writes into the page. Times are nanoseconds. In each table that
// a number indexes, the first entry stands for none.

interface PackedTrack {
  origin: number;
  count: number;
  columns: Column[];
  text: [number, number];
}

type Column = "tag" | "who" | "waker" | "before" | "earlier" | "later" | "wait" | "kib";

interface Paint {
  name: string;
  meaning: string;
  isCause?: boolean;
  isIdle?: boolean;
}

interface Frame {
  name: string;
  short: string;
  file: string;
  position: string;
  own?: boolean;
  isRuntime?: boolean;
}

interface Stack {
  frames: number[];
  site: number;
  caller?: number;
  inC?: number;
}

interface Sampled {
  stack: number;
  share: number;
  site?: number;
}

interface Tag {
  paint: number;
  text?: string;
  says?: string;
  subject?: string;
  note?: string;
  stack?: number;
  next?: number;
  isBetween?: boolean;
  mix?: number;
  wakerStack?: number;
  isPassedOn?: boolean;
  mixNote?: string;
  site?: number;
}

interface Wait {
  who: number;
  says: string;
  stack?: number;
  wakerStack?: number;
  before?: number;
}

interface Goroutine {
  id: string;
  name?: string;
  role?: "launcher" | "waker";
  states?: PackedTrack;
  creator?: number;
  isMinor?: boolean;
}

interface DeviceData {
  name: string;
  label: string;
  work: PackedTrack[];
  idle: PackedTrack;
  gaps: PackedTrack;
  startUp: PackedTrack;
  worst: Record<number, WorstGap | undefined>;
}

interface WorstGap {
  where: string;
  mixes: Record<number, Sampled[] | undefined>;
}

interface ProcessData {
  name: string;
  devices?: DeviceData[];
  cycles: PackedTrack;
  pauses: PackedTrack;
  ranges?: PackedTrack[];
  heap: PackedTrack;
  goal: PackedTrack;
  limit: PackedTrack;
  goroutines?: number[];
}

interface Share {
  paint: number;
  ns: number;
}

interface Instance {
  process: number;
  start: number;
  end: number;
  who?: number;
  causes?: Share[];
}

interface RangeTotal {
  name: string;
  count: number;
  cpu: number;
  gpu: number;
  launches: number;
  p50: number;
  p99: number;
  causes?: Share[];
  slowest?: Instance[];
  tail?: Share & { whole: number };
}

interface Site {
  where: string;
  detail: string;
  ns: number;
  paint: number;
  isStartUp?: boolean;
  processes?: string[];
}

interface Data {
  start: number;
  end: number;
  first: [number, number];
  steady?: [number, number];
  device: string;
  stalled: number;
  shortGaps?: Share[];
  paints: Paint[];
  frames: Frame[];
  stacks: Stack[];
  mixes: Sampled[][];
  tags: Tag[];
  goroutines: Goroutine[];
  waits: Wait[];
  processes?: ProcessData[];
  ranges?: RangeTotal[];
  sites: Site[];
}

interface Span {
  start: number;
  end: number;
}
