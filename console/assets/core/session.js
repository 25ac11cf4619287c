import { getJson, setApiKey } from "./api.js";

const keyStorageName = "laurel.key";
const rolesByPrivilege = ["player", "read", "write", "admin"];

/** The signed-in caller, or null. @type {Api.Caller | null} */
export let caller = null;

/**
 * Validates `key` with the server, and stores it until the tab is closed.
 * @param {string} key
 * @param {() => void} onRevoked
 */
export async function signIn(key, onRevoked) {
  if (!/^[!-~]+$/.test(key)) throw new Error("A key has only letters, digits and punctuation. Copy it again.");
  caller = null;
  setApiKey(key, signOut);
  caller = await getJson("v1/me");
  setApiKey(key, onRevoked);
  sessionStorage.setItem(keyStorageName, key);
}

export function signOut() {
  caller = null;
  setApiKey("");
  sessionStorage.removeItem(keyStorageName);
}

export const getStoredKey = () => sessionStorage.getItem(keyStorageName);

/** Extracts the key from a link such as /#key=KEY, and removes it from the address bar. */
export function takeKeyFromFragment() {
  if (!location.hash.startsWith("#key=")) return null;
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  history.replaceState(null, "", "#/");
  return key;
}

/**
 * Reports whether the caller has at least `role`. This only selects which controls to show; the server enforces
 * authorization.
 * @param {Api.Role} role
 */
export const hasRole = (role) => caller !== null && rolesByPrivilege.indexOf(caller.role) >= rolesByPrivilege.indexOf(role);
