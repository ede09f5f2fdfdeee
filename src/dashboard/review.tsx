import { diffWords } from "diff";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Queue } from "../sidecar/admin/review.ts";
import { send, useLoaded } from "./api.ts";
import { count } from "./format.ts";

type Item = Queue["samples"][number];
type Mark = "right" | "wrong";

const LONGEST_DIFFED = 2000;

export function ReviewPage(): JSX.Element {
  const { data, error, reload } = useLoaded<Queue>("api/review?limit=200");
  const [at, setAt] = useState(0);
  /** A pair stays in the list once it is marked, so that a slip can be mended. */
  const [marks, setMarks] = useState<Record<string, Mark | undefined>>({});
  const [fault, setFault] = useState("");
  const samples = data?.samples ?? [];
  const item = samples[at];
  const move = (step: number): void => setAt((last) => Math.max(0, Math.min(samples.length, last + step)));
  function mark(verdict: Mark): void {
    if (!item) return;
    setMarks((last) => ({ ...last, [item.id]: verdict }));
    setFault("");
    move(1);
    send(`api/verdicts/${item.id}`, "PUT", { verdict }).catch((failure: Error) => {
      setMarks((last) => ({ ...last, [item.id]: undefined }));
      setFault(`The verdict on “${item.asked}” was not saved. ${failure.message}`);
    });
  }
  const keys: Record<string, () => void> = {
    r: () => mark("right"),
    w: () => mark("wrong"),
    j: () => move(1),
    arrowright: () => move(1),
    k: () => move(-1),
    arrowleft: () => move(-1),
  };
  // Before the next paint, so that a quick second key acts on the pair that it was meant for.
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat) keys[event.key.toLowerCase()]?.();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  useEffect(() => setAt(0), [data]);

  return (
    <>
      <div class="bar">
        <span class="note lead" aria-live="polite">
          {item ? `Pair ${at + 1} of ${count(data?.total ?? 0)}` : ""}
        </span>
        <button type="button" onClick={reload}>
          Load new pairs
        </button>
        {(["csv", "jsonl"] as const).map((format) => (
          <button
            key={format}
            type="button"
            onClick={() => download(format).catch((failure: Error) => setFault(failure.message))}
          >
            Export {format.toUpperCase()}
          </button>
        ))}
      </div>
      {(error || fault) && <p role="alert">{error || fault}</p>}
      {item && <Pair item={item} mark={marks[item.id]} />}
      {data && !item && (
        <p class="card">
          {samples.length > 0
            ? "That was the last pair."
            : "Nothing to review. Pairs come from semantic hits and near refusals, in shadow mode or live."}
        </p>
      )}
      {samples.length > 0 && (
        <div class="bar actions">
          <button type="button" class="good" disabled={!item} onClick={() => mark("right")}>
            <kbd>R</kbd> Right
          </button>
          <button type="button" class="bad" disabled={!item} onClick={() => mark("wrong")}>
            <kbd>W</kbd> Wrong
          </button>
          <button type="button" disabled={at === 0} onClick={() => move(-1)}>
            <kbd>K</kbd> Back
          </button>
          <button type="button" disabled={!item} onClick={() => move(1)}>
            <kbd>J</kbd> Skip
          </button>
          <span class="note aside">Right: it hits from now on. Wrong: never again.</span>
        </div>
      )}
    </>
  );
}

function Pair({ item, mark }: { item: Item; mark?: Mark }): JSX.Element {
  const { kind, isShadow, stored, asked, answer, fresh, similarity, confidence, verdict } = item;
  const changes =
    stored.length + asked.length > LONGEST_DIFFED ? undefined : diffWords(stored, asked, { ignoreCase: true });
  const marked = (text: string, side: "added" | "removed"): JSX.Element[] => {
    const own = new Set(
      changes?.filter((change) => change[side]).flatMap(({ value }) => value.match(/[\p{L}\p{N}]+/gu) ?? []),
    );
    // The text is split itself, because the diff gives shared words in one side's spelling.
    return text
      .split(/([\p{L}\p{N}]+)/u)
      .map((piece) => (own.has(piece) ? <mark key={undefined}>{piece}</mark> : <span key={undefined}>{piece}</span>));
  };
  return (
    <section class="card pair">
      <h2>Do both ask the same, so that each may get the other's answer?</h2>
      <p class="badges">
        <span>{kind === "refusal" ? "Refused" : isShadow ? "Would have been served" : "Served"}</span>
        <span>similarity {similarity.toFixed(3)}</span>
        <span>{confidence === undefined ? "vetoed" : `score ${confidence.toFixed(3)}`}</span>
        {verdict && (
          <span class={verdict.isRight ? "good" : "bad"}>
            model-labelled {verdict.isRight ? "right" : "wrong"} by {verdict.judge}
          </span>
        )}
        {mark && <span class={mark === "right" ? "good" : "bad"}>you marked it {mark}</span>}
      </p>
      <div class="sides">
        <div>
          <h3>Stored question</h3>
          <p class="question text">{marked(stored, "removed")}</p>
        </div>
        <div>
          <h3>Asked question</h3>
          <p class="question text">{marked(asked, "added")}</p>
        </div>
        <div>
          <h3>Stored answer</h3>
          <p class="answer text">{answer}</p>
        </div>
        {fresh && (
          <div>
            <h3>Fresh answer</h3>
            <p class="answer text">{fresh}</p>
          </div>
        )}
      </div>
    </section>
  );
}

/** Not a plain link, which could not carry the token. */
async function download(format: string): Promise<void> {
  const href = URL.createObjectURL(await (await send(`api/verdicts?format=${format}`)).blob());
  Object.assign(document.createElement("a"), { href, download: `verdicts.${format}` }).click();
  URL.revokeObjectURL(href);
}
