// What the modules pass to each other, and what the app's routes answer.

type Pair = [number, number];
type Child = Node | string | null | undefined | false | 0;
type Pile = "" | "empty" | "other" | "removed";

/** Enough to show a picture. `view` changes with it. */
interface Pictured { photo: string; path: string; view?: number | null }

/** `Card` of desk.py. Its name is null while it is undecided, and "" once it is set aside. */
interface Card extends Pictured {
  name: string | null;
  taken: string | null;
  side: string | null;
  verdict: string | null;
  group: string | null;
  best: string | null;
  encounter: string | null;
  detail: number | null;
  queued?: boolean;
}
type CardRow = [
  photo: string, path: string, name: string | null, taken: string | null, side: string | null,
  verdict: string | null, group: string | null, best: string | null, encounter: string | null,
  view: number | null, detail: number | null,
];

interface Match { photo: string; score: number; matched: number; points: number[][] }
interface CloseUp { details: Record<string, string>; outline: string; matches: Match[]; uri?: string }

type Names = Record<string, string | null>;
interface Naming { summary: string; names: Names; expected: Names; known: Record<string, boolean> }
interface Done { action: number | string | null; mark?: string | null }
interface Retracing extends Done { photo?: string; expected?: string | null }

/** Where the cards come from, and where decisions go. */
interface Source {
  title: string;
  key: string;
  advice: string;
  saved: string;
  missing: string;
  inQueue(card: Card): boolean;
  /** Null if nothing has changed. */
  cards(): Promise<CardRow[] | null>;
  picture(card: Pictured, size: "small" | "large"): string;
  closeUp(photo: string): Promise<CloseUp>;
  name(naming: Naming): Promise<Done>;
  undo(step: Retracing): Promise<Done>;
  redo(step: Retracing): Promise<Done>;
  rename?(kind: "rename" | "merge", old: string, name: string): Promise<Done>;
  /** It counts the decisions. */
  download?(): number;
}

interface Route { page: string; subject: string }
interface Page {
  draw(subject: string, unasked: boolean): void | Promise<void>;
  /** What is not there, or no longer, gives way to the nearest thing that is. */
  nearest?(subject: string): Route;
  /** Whether to go on with something that would lose what was typed. */
  mayLeave?(): Promise<boolean>;
}

/** The name of one of a step's photos before and after it, for the source to check. */
interface Witness { photo: string; before: string | null; after: string | null }
interface Step extends Partial<Done> { summary: string; route: Route; witness?: Witness }

interface Place { name: string; path: string }
interface Listing { path: string; parent: string | null; places: Place[]; folders: Place[]; catalogs: Place[] }
interface Preview {
  path: string; photos: number; videos: number; stations: [string, number][]; levels: string[]; around: string;
}

interface Job { kind: "add" | "match" | "assess" | "learn" | "density"; [option: string]: unknown }
interface Suspect { kind: string; identity: string; other: string }
interface Status {
  job?: Job;
  state?: "running" | "stopped" | "failed" | "done";
  progress?: [label: string, done: number, total: number];
  notes?: string[];
  result?: { said: string; suspects?: Suspect[] };
  error?: string;
}
interface Summary {
  file: string; empty: number; other: number; stations: number; unlisted: number; doubts: number;
  history: { action: number; time: string; summary: string; mark: string }[];
}

type Dates = [first: string, last: string];
interface Deployment { station: string; camera: string; start: string; end: string; breakdowns: Dates[]; label: string }
interface Station {
  name: string;
  position: [north: number, east: number, inDegrees: boolean] | null;
  usage: number[];
  deployments: Deployment[];
  /** In metres, on a plan. */
  place: Pair | null;
  datedBy: "table" | "cards" | "";
  spells: Dates[];
  /** The days on which it saw an animal. */
  seen: string[];
  cameras: string; days: number; frames: number; animals: number; individuals: number;
}
interface Timed extends Pictured { taken: string | null }
interface Doubt { said: string; station: string; count: number; guess: string; ends: Timed[] }
interface Stations { revision: number; unplaced: number; doubts: Doubt[]; stations: Station[] }

interface Frame extends Timed { station: string | null; side: string | null; name: string | null; pile: Pile }
type FrameRow = [string, string, string | null, string | null, string | null, string | null, Pile];
/** x, y, width and height, as shares of the sides. */
type Box = [number, number, number, number];
interface WholeFrame {
  uri: string; fault: string; pile: Pile; path: string; taken: string; station: string | null;
  boxes: { photo: string; name: string | null; box: Box }[];
}

type Captures = [occasion: number, station: string | null][];
interface Answer {
  stamp: string; seasons: Dates[]; places: Record<string, Pair>; noDensity: string; fault?: string;
  occasions: string[]; captures: [name: string, Captures][]; curve: number[]; verdict: string; notes: string[];
  abundance: { estimate: number; low: number; high: number } | null;
}
