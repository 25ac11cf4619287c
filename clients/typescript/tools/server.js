import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/**
 * Starts this checkout's server on a free port, with an empty data directory. It builds the binary unless
 * LAUREL_TEST_BINARY is set.
 * @param {string[]} flags
 */
export async function startServer(...flags) {
  const tempDirectory = await mkdtemp(join(tmpdir(), "laurel-client-"));
  const binary = process.env.LAUREL_TEST_BINARY ?? join(tempDirectory, "laurel");
  if (!process.env.LAUREL_TEST_BINARY) {
    execFileSync("go", ["build", "-C", "../..", "-o", binary, "./cmd/laurel"], { stdio: "inherit" });
  }
  const key = randomUUID();
  const args = ["serve", "--store", join(tempDirectory, "data"), "--listen", "127.0.0.1:0", "--log-format", "json"];
  const server = spawn(binary, [...args, "--drain-timeout", "1s", ...flags], {
    env: { LAUREL_ADMIN_KEY: key },
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.once("exit", () => server.kill());
  const exited = once(server, "close");
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    let log = "";
    createInterface(server.stderr).on("line", (line) => {
      log += `${line}\n`;
      if (line.includes('"msg":"serving"')) resolve(JSON.parse(line).url);
    });
    exited.then(() => reject(new Error(`the server did not start:\n${log}`)), reject);
  });
  async function stop() {
    server.kill();
    await exited;
    await rm(tempDirectory, { recursive: true, force: true });
  }
  return { url, key, stop };
}
