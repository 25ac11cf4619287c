// Features of Node.js 26 and current browsers that TypeScript 5.9 does not declare yet.

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
}

interface Uint8Array {
  toHex(): string;
}
