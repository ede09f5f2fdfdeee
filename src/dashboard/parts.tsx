import type { ComponentChildren, JSX } from "preact";

export function Card({
  title,
  isWide,
  children,
}: {
  title: string;
  isWide?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={isWide ? "card wide" : "card"}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** The first column is text, and the others are figures. */
export function Table({ head, rows }: { head?: readonly string[]; rows: readonly (readonly string[])[] }): JSX.Element {
  return (
    <div class="scroll">
      <table>
        {head && (
          <thead>
            <tr>
              {head.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map((row) => (
            <tr key={row[0]} class={row[0]?.startsWith("Net ") ? "total" : undefined}>
              {row.map((cell, i) => (
                <td key={head?.[i] ?? i}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
