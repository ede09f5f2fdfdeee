import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { EntryPage } from "../sidecar/admin/entries.ts";
import { send } from "./api.ts";
import { count, duration } from "./format.ts";

type Listed = EntryPage["entries"][number];

export function EntriesPage(): JSX.Element {
  const [search, setSearch] = useState({ q: "" });
  const [page, setPage] = useState<EntryPage>();
  const [fault, setFault] = useState("");
  const fail = (error: Error): void => setFault(error.message);
  async function load(earlier?: EntryPage): Promise<void> {
    const next: EntryPage = await (
      await send(
        `api/entries?${new URLSearchParams({ ...search, ...(earlier?.cursor && { cursor: earlier.cursor }) })}`,
      )
    ).json();
    const byKey = new Map([...(earlier?.entries ?? []), ...next.entries].map((entry) => [entry.key, entry]));
    setPage({ entries: [...byKey.values()], cursor: next.cursor });
    setFault("");
  }
  useEffect(() => void load().catch(fail), [search]);
  async function purge(target: string, what: string): Promise<void> {
    if (!confirm(`Purge ${what}?`)) return;
    await send(`ai-semantic-cache${target}`, "DELETE").then(() => load(), fail);
  }
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    setSearch({ q: String(new FormData(event.target as HTMLFormElement).get("q")) });
  }

  return (
    <>
      <form class="bar" onSubmit={onSubmit}>
        <input name="q" type="search" aria-label="Search" placeholder="Question, key, model, tag or tenant" />
        <button type="submit">Search</button>
        <button type="button" class="bad" onClick={() => purge("", "every entry, and every cached embedding")}>
          Purge all
        </button>
      </form>
      {fault && <p role="alert">{fault}</p>}
      {page?.entries.length === 0 && <p class="card">{page.cursor ? "None found yet." : "No entries."}</p>}
      {page?.entries.map((entry) => (
        <Row key={entry.key} entry={entry} purge={purge} />
      ))}
      {page?.cursor && (
        <button type="button" onClick={() => load(page).catch(fail)}>
          More
        </button>
      )}
    </>
  );
}

function Row({ entry, purge }: { entry: Listed; purge(target: string, what: string): void }): JSX.Element {
  const { key, question, answer, model, format, age, ttl, tokens, tags, namespaces, vary } = entry;
  const labels = [
    ...tags.map((tag) => ["tag", tag]),
    ...namespaces.map((name) => ["namespace", name]),
    ...Object.entries(vary).map(([name, value]) => [`vary.${name}`, value]),
  ] as [string, string][];
  return (
    <details class="card entry">
      <summary>
        <span class={question ? "text" : "note"}>
          {question?.join("\n") ?? "Matches only exactly, so its question is not stored"}
        </span>
        <span class="note">
          {model || format}, {duration(ttl * 1000)} left
        </span>
      </summary>
      <p class="answer text">{answer}</p>
      <p class="note text">
        {format}, {count(tokens)} tokens, {duration(age * 1000)} old, key {key}
      </p>
      <div class="bar">
        <button type="button" class="bad" onClick={() => purge(`/${key}`, "this entry")}>
          Purge
        </button>
        {labels.map(([name, value]) => (
          <button
            key={name + value}
            type="button"
            onClick={() => purge(`?${new URLSearchParams([[name, value]])}`, `every entry with ${name} ${value}`)}
          >
            Purge {name} {value}
          </button>
        ))}
      </div>
    </details>
  );
}
