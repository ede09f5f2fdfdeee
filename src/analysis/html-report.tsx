import { readFileSync } from "node:fs";
import type { ComponentChildren } from "preact";
import { render } from "preact-render-to-string";
import { shipped } from "../sidecar/folders.ts";

export const CHART_WIDTH = 540;

/** One file with no script, which loads nothing. */
export function htmlReport(title: string, content: ComponentChildren): string {
  const style = readFileSync(shipped("dist/browser/style.css"), "utf8");
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
  const body = (
    <body>
      <header>
        <h1>{title}</h1>
      </header>
      <main>{content}</main>
    </body>
  );
  return `<!doctype html><html lang="en"><head>${head}${render(<title>{title}</title>)}<style>${style}</style></head>${render(body)}</html>\n`;
}
