import type { Attachment } from "../state/state";

const SECONDS = 600;

/** Ten made-up minutes of chat with a rush in the middle, the same every time. */
export function exampleTrace(): Attachment {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const between = (least: number, most: number) => Math.round(least * (most / least) ** random());

  const rows = ["timestamp,input_tokens,output_tokens"];
  for (let time = 0; time < SECONDS; ) {
    rows.push(`${time.toFixed(1)},${between(200, 6000)},${between(60, 800)}`);
    const perSecond = time > 240 && time < 330 ? 0.7 : 0.15;
    time -= Math.log(random()) / perSecond;
  }
  return { name: "example.csv", base64: btoa(rows.join("\n")) };
}
