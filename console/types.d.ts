/** The parts of the HTTP API's responses that the console reads. */
declare namespace Api {
  /** A JSON number. It is kept as raw text if a double would not reproduce it digit for digit. */
  type ExactNumber = number | { rawJSON: string };
  type Fields = Record<string, unknown>;
  type Role = "read" | "write" | "admin" | "player";

  interface Spec {
    op?: string;
    order?: string;
    decimals?: number;
    columns?: { name: string; order?: string; decimals?: number }[];
    formula?: string;
    scorer?: string;
    ranks?: string;
    periods?: string[];
    timezone?: string;
    closes?: string;
    tiers?: Tier[];
    league?: { divisions: string[]; size: number; promote: number; demote: number };
    guards?: Fields;
    public?: boolean;
    public_fields?: string[];
  }
  interface Tier { name: string; top?: number; top_percent?: ExactNumber; score?: ExactNumber }
  interface Board { name: string; spec: Spec & { periods: string[] } }
  interface Period { id: string; start?: string; end?: string; closed: boolean }
  interface Entry {
    rank: number;
    member: string;
    score: ExactNumber;
    time: string;
    values?: Record<string, ExactNumber>;
    data?: Fields;
    profile?: Fields;
    tier?: string;
    zone?: "promote" | "demote" | "stay";
  }
  interface Page { period: Period; scope: string; total: number; entries: Entry[]; next?: string; prev?: string }
  interface Group extends Page { division: string; group: number }
  interface Standing extends Entry { period: Period; total: number; top_percent: ExactNumber }
  interface Rankings { rankings: { period: Period; scope: string; total: number }[]; next?: string }
  interface Stats {
    period: Period;
    count: number;
    min: ExactNumber;
    max: ExactNumber;
    percentiles: { percent: number; score: ExactNumber }[];
    histogram: { min: ExactNumber; max: ExactNumber; count: number }[];
  }
  interface Submission { member: string; score?: ExactNumber; values?: Record<string, ExactNumber>; time?: string; scopes?: string[]; data?: Fields }
  interface Review { id: string; member: string; reason: string; action: string; queued: string; submit: Submission; standing: Standing | null; standing_unavailable?: boolean }
  interface Ban { member: string; since: string }
  interface Caller { key_id: string; name?: string; role: Role; boards?: string[] }
  interface Key { id: string; name?: string; role: Role; boards?: string[]; created: string }
  interface Webhook { id: string; url: string; events?: string[]; boards?: string[]; disabled?: boolean; paused_until?: string; pending: number; failed: number }
  interface Delivery { event: { type: string; data: { board: string } }; tried_at: string; error: string }
  interface AuditEntry { time: string; key_id: string; key_name?: string; action: string; board?: string; member?: string; target?: string; options?: Record<string, string>; status: number }
  interface Figures {
    writes: { sent: number; failed: number; queued_bytes: number };
    watchers: number;
    survey?: { reviews: number; deliveries: number; failed_deliveries: number; backup?: { lag_seconds: ExactNumber; error?: string } };
    survey_error?: string;
    disk_error?: string;
    redis?: { topology: string; nodes: { address: string; error?: string; unfit?: string; product: string; version: string; primary: boolean; replicas: number }[] };
  }
  interface ImportReport {
    created: boolean;
    rows: number;
    applied: number;
    unchanged: number;
    duplicate: number;
    earlier: number;
    bad: number;
    bad_rows?: { line: number; column?: string; detail: string }[];
    spec: Spec;
    file: { format: string; columns: string[]; fields: { name: string; column?: string; constant?: string; spelling?: string }[] };
    sample?: (Submission & { line: number })[];
    notes?: string[];
  }
}

/** Content of an element. A string always becomes a text node, never markup. */
type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** The context of one rendering of a page. `signal` aborts when the user navigates away. */
interface PageContext { query: Record<string, string>; signal: AbortSignal }
interface BoardContext extends PageContext { board: Api.Board }

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): any;
  rawJSON(text: string): { rawJSON: string };
}
