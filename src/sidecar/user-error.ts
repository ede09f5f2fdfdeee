/** A fault that the user can mend. Its message is one line that says how, and no stack is shown. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // `fetch` hides the reason in a cause, and a refused dual-stack connection has only a code.
  return error.cause ? messageOf(error.cause) : error.message || String((error as NodeJS.ErrnoException).code);
}
