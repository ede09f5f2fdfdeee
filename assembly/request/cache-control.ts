/** The directives that Idem honours, from a caller or from the upstream. */
export class CacheControl {
  noStore: bool = false;
  noCache: bool = false;
  isPrivate: bool = false;
  maxAgeMs: f64 = Infinity;

  /** With `honoured` off, only what forbids storing still counts. */
  constructor(header: string, honoured: bool) {
    if (header !== "") this.read(header, honoured);
  }

  private read(header: string, honoured: bool): void {
    const directives = header.toLowerCase().split(",");
    for (let i = 0; i < directives.length; i++) {
      const parts = directives[i].split("=");
      const name = parts.length > 0 ? parts[0].trim() : "";
      if (name === "no-store") this.noStore = true;
      else if (name === "private") this.isPrivate = true;
      else if (honoured && name === "no-cache") this.noCache = true;
      else if (honoured && (name === "max-age" || name === "s-maxage")) {
        this.maxAgeMs = min(this.maxAgeMs, parts.length === 2 ? secondsToMs(parts[1].replaceAll('"', "")) : 0);
      }
    }
  }
}

/** What is not a count of seconds reads as zero, the careful choice (RFC 9111, section 4.2.1). */
export function secondsToMs(text: string): f64 {
  const digits = text.trim();
  let seconds: f64 = 0;
  for (let i = 0; i < digits.length; i++) {
    const digit = digits.charCodeAt(i) - 0x30;
    if (digit < 0 || digit > 9) return 0;
    seconds = seconds * 10 + digit;
  }
  return seconds * 1000;
}
