// The shell that commands are printed for: the reader's last choice, or else their system's own.

import { useEffect, useState } from "preact/hooks";
import { stored } from "./storage";

export const SHELLS = { posix: "bash, zsh", powershell: "PowerShell" };
export type Shell = keyof typeof SHELLS;

const named = (name: string | null) => (Object.keys(SHELLS) as Shell[]).find((one) => one === name);
const followers = new Set<(shell: Shell) => void>();
let chosen: Shell =
  named(stored("shell")) ?? (navigator.userAgent.includes("Windows") ? "powershell" : "posix");

export const currentShell = () => chosen;

export function chooseShell(name: string) {
  chosen = named(name) ?? chosen;
  stored("shell", chosen);
  for (const follow of followers) follow(chosen);
}

export function useShell(): Shell {
  const [shell, follow] = useState(chosen);
  useEffect(() => {
    followers.add(follow);
    return () => void followers.delete(follow);
  }, []);
  return shell;
}
