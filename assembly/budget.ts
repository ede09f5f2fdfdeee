/** The most that one worker holds for one filter, across all its streams and callouts. */
const BUDGET_BYTES: i64 = 64 << 20;

/** Counts the bytes of bodies that the filter holds. Past the budget, traffic passes uncached. */
export class Budget {
  private used: i64 = 0;

  take(size: i32): bool {
    if (this.used + size > BUDGET_BYTES) return false;
    this.force(size);
    return true;
  }

  /** For bytes that are held already. */
  force(size: i32): void {
    this.used += size;
  }

  give(size: i32): void {
    this.used -= size;
  }
}
