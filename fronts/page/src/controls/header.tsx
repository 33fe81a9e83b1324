import { LANGUAGES, type Language, useReader } from "../language/reader";
import { CopyButton } from "../parts/buttons";

interface HeaderProps {
  link(): Promise<string>;
  chooseLanguage(language: Language): void;
  toggleTheme(): void;
}

export function Header({ link, chooseLanguage, toggleTheme }: HeaderProps) {
  const { say, language, dark } = useReader();
  return (
    <header>
      <button type="button" class="skip" onClick={() => document.getElementById("answer")?.focus()}>
        {say("Skip to the answer")}
      </button>
      <h1>
        <img src="icon.svg" alt="" width="28" height="28" />
        kvgauge
      </h1>
      <p>{say("How much memory a language model needs")}</p>
      <CopyButton label={say("Copy link")} text={link} />
      <fieldset class="languages" aria-label={say("Language")}>
        {Object.entries(LANGUAGES).map(([code, { name }]) => (
          <button
            key={code}
            type="button"
            lang={code}
            title={name}
            aria-label={`${code.toUpperCase()}: ${name}`}
            aria-pressed={code === language}
            onClick={() => chooseLanguage(code as Language)}
          >
            {code.toUpperCase()}
          </button>
        ))}
      </fieldset>
      <button
        type="button"
        class="theme"
        aria-label={say("Dark theme")}
        aria-pressed={dark}
        onClick={toggleTheme}
      >
        <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
          <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
          <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}
