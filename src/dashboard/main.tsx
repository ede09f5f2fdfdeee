import { type JSX, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { NEEDS_TOKEN, rememberToken } from "./api.ts";
import { EntriesPage } from "./entries.tsx";
import { OverviewPage } from "./overview.tsx";
import { ReviewPage } from "./review.tsx";
import { TrialPage } from "./trial.tsx";

const PAGES: [name: string, hash: string, page: () => JSX.Element][] = [
  ["Overview", "#overview", OverviewPage],
  ["Review", "#review", ReviewPage],
  ["Entries", "#entries", EntriesPage],
  ["Try", "#try", TrialPage],
];

function Dashboard(): JSX.Element {
  const [hash, setHash] = useState(location.hash);
  const [needsToken, setNeedsToken] = useState(false);
  useLayoutEffect(() => {
    addEventListener("hashchange", () => setHash(location.hash));
    addEventListener(NEEDS_TOKEN, () => setNeedsToken(true));
  }, []);
  const [, current, Page = OverviewPage] = PAGES.find(([, each]) => each === hash) ?? PAGES[0] ?? [];
  function onToken(event: SubmitEvent): void {
    event.preventDefault();
    rememberToken(String(new FormData(event.target as HTMLFormElement).get("token")).trim());
    setNeedsToken(false);
  }
  return (
    <>
      <header>
        <h1>Idem</h1>
        <nav>
          {PAGES.map(([name, each]) => (
            <a key={each} href={each} aria-current={each === current ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      <main>
        {needsToken ? (
          <form class="card stack" onSubmit={onToken}>
            <label>
              This sidecar needs the value of IDEM_TOKEN
              <input name="token" type="password" required />
            </label>
            <button type="submit">Open</button>
          </form>
        ) : (
          <Page />
        )}
      </main>
    </>
  );
}

render(<Dashboard />, document.body);
