import { readFile } from "node:fs/promises";
import { shipped } from "../folders.ts";
import type { Route } from "./http.ts";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Idem</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="dashboard.css">
<script type="module" src="dashboard.js"></script>
<body></body>
</html>
`;

const file = (path: RegExp, name: string, type: string): Route => [
  "GET",
  path,
  async () => ({ status: 200, content: { type, chunks: [await readFile(shipped(name))] } }),
];

/** The dashboard's own files. They hold no data, so a browser may fetch them before it has the token. */
export const PAGE_ROUTES: Route[] = [
  ["GET", /^\/$/, async () => ({ status: 200, content: { type: "text/html", chunks: [PAGE] } })],
  file(/^\/dashboard\.js$/, "dist/browser/main.js", "text/javascript"),
  file(/^\/dashboard\.css$/, "dist/browser/style.css", "text/css"),
  file(/^\/grafana\.json$/, "grafana/idem.json", "application/json"),
];
