// The language and the theme: the reader's last choice, or else the browser's.

import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Language, languageNamed, readerOf } from "../language/reader";
import { stored } from "./storage";

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function firstLanguage(): Language {
  const linked = new URLSearchParams(location.hash.slice(1)).get("lang");
  return (
    [linked, stored("language"), ...navigator.languages].map(languageNamed).find(Boolean) ?? "en"
  );
}

const isDark = () => (stored("theme") ? stored("theme") === "dark" : systemDark.matches);

export function usePreferences() {
  const [language, setLanguage] = useState(firstLanguage);
  const [dark, setDark] = useState(isDark);
  useEffect(() => {
    const follow = () => setDark(isDark());
    systemDark.addEventListener("change", follow);
    return () => systemDark.removeEventListener("change", follow);
  }, []);
  useLayoutEffect(() => {
    document.documentElement.lang = language;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }, [language, dark]);

  return {
    reader: useMemo(() => readerOf(language, dark), [language, dark]),
    chooseLanguage(chosen: Language) {
      stored("language", chosen);
      setLanguage(chosen);
    },
    toggleTheme() {
      stored("theme", dark ? "light" : "dark");
      setDark(!dark);
    },
  };
}
