import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Explanation } from "../sidecar/matching/explain.ts";
import { send } from "./api.ts";
import { Card, Table } from "./parts.tsx";

export function TrialPage(): JSX.Element {
  const [result, setResult] = useState<Explanation>();
  const [fault, setFault] = useState("");
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    setFault("");
    const questions = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    setResult(
      await send("api/explain", "POST", questions).then(
        (response) => response.json(),
        (error: Error) => setFault(error.message),
      ),
    );
  }
  return (
    <div class="grid">
      <Card title="Would the second question get the first one's answer?">
        <form class="stack" onSubmit={onSubmit}>
          <label>
            Stored question
            <textarea name="stored" required rows={2} />
          </label>
          <label>
            Asked question
            <textarea name="asked" required rows={2} />
          </label>
          <button type="submit">Compare</button>
        </form>
        {fault && <p role="alert">{fault}</p>}
      </Card>
      {result && (
        <Card title="Verdict">
          <p role="status">
            <b class={result.verdict === "hit" ? "good" : "bad"}>{result.verdict}</b>: {result.because}.
          </p>
          <Table
            head={["", "This pair", "Needs"]}
            rows={[
              ["Similarity", result.similarity.toFixed(4), String(result.threshold)],
              ["Vetoes", result.vetoes.join(", ") || "none", "none"],
              ["Score", result.score?.toFixed(4) ?? "not run", String(result.minConfidence)],
            ]}
          />
        </Card>
      )}
    </div>
  );
}
