// What depends on who is reading: the language, its numbers and the theme.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import vietnamese from "../../../../core/message/vi.po";
import { labelsIn } from "./labels";
import { sayFrom } from "./messages";
import { numbersIn } from "./numbers";

export const LANGUAGES = {
  en: { name: "English", catalogue: {} },
  vi: { name: "Tiếng Việt", catalogue: vietnamese },
};
export type Language = keyof typeof LANGUAGES;

export function languageNamed(tag: string | null): Language | undefined {
  return (Object.keys(LANGUAGES) as Language[]).find((known) => known === tag?.split("-")[0]);
}

export function readerOf(language: Language, dark: boolean) {
  const say = sayFrom(LANGUAGES[language].catalogue);
  const numbers = numbersIn(language);
  /** "1 layer", "4,096 layers". The noun is a message, whose plural in English takes an s. */
  const counted = (number: number, noun: string) => {
    const digits = numbers.count(number);
    return `${digits} ${say(noun)}${language === "en" && digits !== "1" ? "s" : ""}`;
  };
  return { language, dark, say, counted, labels: labelsIn(say), ...numbers };
}

export type Reader = ReturnType<typeof readerOf>;

/** Something to tell the reader, in whichever language is then chosen. */
export type Notice = (reader: Reader) => string;

export const ReaderContext = createContext(readerOf("en", false));
export const useReader = () => useContext(ReaderContext);
