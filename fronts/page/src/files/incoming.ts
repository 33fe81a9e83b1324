// Puts what the reader dropped or pasted to use. The library says what each thing is.

import type { Identity } from "../api/replies";
import { ask } from "../api/requests";
import { wordsOf } from "../language/errors";
import type { Notice } from "../language/reader";
import { questionOfArguments } from "../state/question";
import {
  type Attachment,
  addBeside,
  answerTo,
  type Change,
  chooseCommand,
  chooseLoad,
  chooseNamed,
  chooseStored,
  type Section,
  type State,
} from "../state/state";
import {
  attach,
  ggufHeaders,
  LARGEST_LOG,
  type NamedFile,
  safetensorsHeader,
  sampleOf,
} from "./attach";

/** A text, or files that may still have to be listed. */
export type Given = string | NamedFile[] | Promise<NamedFile[]>;

export interface Taken {
  change?: Change;
  notices: Notice[];
  /** The selector of what shows the outcome. */
  shown?: string;
}

type Item = NamedFile & Identity;

/** The small files of a model's folder, among which the library finds those that it needs. */
const LARGEST_NEIGHBOUR = 1 << 20;

const baseName = (name: string) => name.slice(name.lastIndexOf("/") + 1);

async function identified(file: NamedFile, pasted: boolean): Promise<Item> {
  const body = { file: await sampleOf(file), pasted };
  return { ...file, ...((await (await ask("identify", body as object)).json()) as Identity) };
}

/** Takes the items one kind after another, and remembers which are left. */
class Intake {
  readonly changes: Change[] = [];
  readonly notices: Notice[] = [];
  shown = "#answer";

  constructor(
    public left: Item[],
    private readonly before: State,
  ) {}

  get state(): State {
    return this.changes.reduce((state, change) => change(state), this.before);
  }

  private all(wanted: (item: Item) => boolean): Item[] {
    const found = this.left.filter(wanted);
    this.left = this.left.filter((item) => !found.includes(item));
    return found;
  }

  private first(...kinds: Identity["kind"][]): Item | undefined {
    const found = this.left.find(({ kind }) => kinds.includes(kind));
    return this.all((item) => item === found)[0];
  }

  /** With the other parts of a split GGUF. */
  private attached(item: Item): Promise<Attachment> {
    if (item.kind === "safetensors") return safetensorsHeader(item);
    if (!item.set) return attach(item, LARGEST_LOG);
    return ggufHeaders([item, ...this.all(({ set }) => set === item.set)]);
  }

  /** Gives the names. */
  private async keepBeside(wanted: (item: Item) => boolean): Promise<string[]> {
    const kept = [];
    for (let item = this.left.find(wanted); item; item = this.left.find(wanted)) {
      this.all((other) => other === item);
      kept.push(await this.attached(item));
    }
    if (kept.length > 0) this.changes.push(addBeside(kept));
    return kept.map(({ name }) => name);
  }

  private toFit(change: Change, section?: Section) {
    this.changes.push((state) => ({
      ...change(state),
      view: "fit",
      launch: undefined,
      section: section ?? state.section,
    }));
    this.shown = section ? "main[aria-busy=false] :is(#sections, [role=alert])" : "#answer";
  }

  async takeLog() {
    const item = this.first("log", "error");
    if (!item) return;
    const log = await attach(item, LARGEST_LOG);
    this.changes.push((state) => ({ ...state, view: "why", logged: { log, question: {} } }));
  }

  /** A command or a name that is given beside a log completes the log. */
  async takeQuestion() {
    const item = this.first("sheet", "command", "name");
    if (!item) return;
    const text = (await item.file.text()).trim();
    const { view, logged } = this.state;
    if (item.kind === "sheet") {
      const question = questionOfArguments(item.arguments ?? []);
      this.toFit((state) => ({
        ...state,
        question,
        file: undefined,
        load: undefined,
        pasted: true,
      }));
    } else if (view === "why" && logged) {
      const question = { ...logged.question, [item.kind === "name" ? "model" : "command"]: text };
      this.changes.push((state) => ({ ...state, logged: { ...logged, question } }));
    } else {
      this.toFit(item.kind === "name" ? chooseNamed(text, item.weights) : chooseCommand(text));
    }
  }

  /** Such as a draft model, a projector or a Modelfile. */
  async takeNamedByCommand() {
    const { state } = this;
    const asked = state.view === "why" ? state.logged : state.launch ? undefined : state;
    const words = asked?.question.command?.split(/[\s"'=/\\]+/) ?? [];
    await this.keepBeside(
      ({ name }) => words.includes(baseName(name)) && name !== asked?.file?.name,
    );
  }

  /** Says whether any were taken. A model's folder may hold a script that has nothing to do with it. */
  async takeLaunchFiles(): Promise<boolean> {
    const items = this.left.filter(({ kind }) => kind === "launch");
    const models = this.left.filter(({ kind }) => kind === "gguf" || kind === "config");
    const { view, launch } = this.state;
    const open = view === "fit" && launch ? launch.files : [];
    const files = items.length > 0 ? await Promise.all(items.map((item) => attach(item))) : open;
    const text = files.map((file) => ("base64" in file ? atob(file.base64) : "")).join("\n");
    const isNamed = ({ name }: Item) => text.includes(baseName(name));
    if (files.length === 0 || (models.length > 0 && !models.some(isNamed))) return false;
    await this.keepBeside(
      (item) => item.kind === "variables" || (item.kind !== "launch" && isNamed(item)),
    );
    if (items.length === 0) return false;
    this.all((item) => items.includes(item));
    const chosen = { options: launch?.options ?? {}, files };
    this.changes.push((state) => ({ ...state, view: "fit", launch: chosen }));
    return true;
  }

  private chooseModel(name: string, file: Attachment | undefined, isGguf: boolean) {
    const { view, logged } = this.state;
    if (view !== "why" || !logged) return this.toFit(chooseStored(name, file, isGguf));
    const question = { ...logged.question, model: name };
    this.changes.push((state) => ({ ...state, logged: { ...logged, question, file } }));
  }

  /** A config with its weights is a folder, whether or not it was given as one. */
  private async takeCheckpoint(config: Item) {
    const start = config.name.slice(0, -baseName(config.name).length);
    const folder = start.slice(0, -1) || "./model";
    const items = this.all(
      ({ name, kind, file }) =>
        name.startsWith(start) &&
        (kind === "safetensors" ||
          (["config", "unknown"].includes(kind) && file.size <= LARGEST_NEIGHBOUR)),
    );
    const files = await Promise.all(
      items.map((item) =>
        this.attached({ ...item, name: `${folder}/${item.name.slice(start.length)}` }),
      ),
    );
    this.changes.push(addBeside(files, folder));
    this.chooseModel(folder, undefined, false);
  }

  async takeModel() {
    const config = this.left.find(({ kind }) => kind === "config");
    if (config && this.left.some(({ kind }) => kind === "safetensors")) {
      await this.takeCheckpoint(config);
    } else {
      const item = this.first("gguf") ?? this.first("config");
      if (item) this.chooseModel(item.name, await this.attached(item), item.kind === "gguf");
    }
    const names = (await this.keepBeside(({ set }) => Boolean(set))).join(", ");
    if (!names) return;
    this.notices.push(({ say }) =>
      say("Counted only where the engine's command names them: {names}.", { names }),
    );
  }

  /** These change every figure, so one that the library refuses is not kept. */
  private async ifSized(change: Change) {
    await answerTo(change(this.state)).then(
      () => this.toFit(change),
      (error) => this.notices.push(wordsOf(error)),
    );
  }

  async takeLoad() {
    const item = this.first("requests");
    if (item) return this.ifSized(chooseLoad({ requests: await attach(item) }));
    const scrapes = this.all(({ kind }) => kind === "metrics").map((scrape) => attach(scrape));
    if (scrapes.length > 0) await this.ifSized(chooseLoad({ metrics: await Promise.all(scrapes) }));
  }

  async takeMeasurements() {
    const item = this.first("measurements");
    const measured = item && (await attach(item));
    if (measured) await this.ifSized((state) => ({ ...state, measured }));
  }

  async takeTable(kind: "offers" | "trace", section: Section) {
    const item = this.first(kind);
    if (!item) return;
    const file = await attach(item);
    this.toFit((state) => ({ ...state, [kind]: file }), section);
  }

  /** One file gets the library's reason. Of several, the names are enough. */
  tellUnused() {
    const [only, ...others] = this.left;
    if (!only) return;
    const names = this.left.map(({ name }) => name).join(", ");
    this.notices.push(({ say }) => say("Not used: {names}.", { names }));
    if (others.length === 0 && only.refusal) this.notices.push(() => only.refusal ?? "");
  }
}

async function itemsOf(given: Given): Promise<Item[]> {
  if (typeof given === "string") {
    return [await identified({ name: "clipboard", file: new Blob([given]) }, true)];
  }
  const items = [];
  const files = [...(await given)].sort((a, b) => a.name.localeCompare(b.name));
  for (const file of files) items.push(await identified(file, false));
  return items;
}

/** What is refused changes nothing. */
export async function takeGiven(given: Given, state: State): Promise<Taken> {
  try {
    const intake = new Intake(await itemsOf(given), state);
    await intake.takeLog();
    await intake.takeQuestion();
    await intake.takeNamedByCommand();
    if (!(await intake.takeLaunchFiles())) {
      await intake.takeModel();
      await intake.takeLoad();
      await intake.takeMeasurements();
      await intake.takeTable("offers", "plans");
      await intake.takeTable("trace", "traffic");
    }
    intake.tellUnused();
    const { changes, notices, shown } = intake;
    if (changes.length === 0) return { notices };
    const change: Change = (present) => changes.reduce((changed, next) => next(changed), present);
    return { change, notices, shown };
  } catch (error) {
    return { notices: [wordsOf(error)] };
  }
}
