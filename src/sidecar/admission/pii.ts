// Shapes, not checksums: a mistyped card or id is as private as a valid one. Every repeat is
// bounded, so a megabyte of text costs one pass.

const EMAIL = /(?<!\bgit)(?<=[\p{L}\d_])@[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,4}\.\p{L}{2,24}\b/u;
const IBAN = /\b[a-z]{2}\d{2}[ -]?[a-z\d]{4}(?:[ -]?\d){7}(?:[ -]?[a-z\d]){0,19}\b/gi;
const PHONES = [
  /(?<![\w+])\+\d(?:[ .()-]{0,2}\d){7,14}(?!\d)/,
  /(?<![\d.,-])\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}(?![.,]?\d)/,
  /(?<![\d.,-])(?:[6-9]\d{2}(?:[ -]\d{3}[ -]\d{3}|(?:[ .-]\d{2}){3})|\d{2,5}[ -]\d{3,4}[ -]\d{4}|0\d{4} \d{6})(?![.,]?\d)/,
  // Bare digits, unless they end as round amounts do.
  /(?<![\w.,-])\d{9,12}(?<!0000)(?![.,]?\w)/,
  /\b(?:phone|mobile|cell|whatsapp|call me|tel[eé]fono|tel|m[oó]vil|celular|ll[aá]mame)\b\D{0,16}\d(?:[ .-]?\d){6}/i,
];
const CARD = /(?<![\d.,])[2-6]\d{3}(?:[ -]?\d){9,15}(?![.,]?\d)/g;
const GROUPED_CARD = /^\d{4}([ -])\d{4}\1\d{4}\1\d{4}$/;
/** A list of years has the shape of a phone or a card. */
const YEARS = /(?<!\d[ -]?)(?:(?:19|20)\d\d[ -]){2,8}(?:19|20)\d\d(?![ -]?\d)/g;
const NATIONAL_IDS = [
  /\b(?:\d{8}|\d{2}\.\d{3}\.\d{3}|[xyz]-?\d{7})-?[a-hj-np-tv-z]\b/i, // Spain: DNI, NIE
  /\b\d{3}-\d{2}-\d{4}\b/, // United States: SSN
  /\b[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]\b/, // United Kingdom: NINO
  /\b[a-z]{4}\d{6}(?:[hm][a-z]{5}[a-z\d]\d|[a-z\d]{3})\b/i, // Mexico: CURP, RFC
  /\b\d{1,2}\.?\d{3}\.?\d{3}-[\dk]\b/i, // Chile: RUN
  /\b\d{2}-\d{8}-\d\b/, // Argentina: CUIL
  /\b(?:dni|nie|nif|ssn|rut|cuil|c[eé]dula|passport|pasaporte|social security|seguridad social|national id|id number)\b(?: (?:number|n[uú]mero|no\.?|is|es)){0,3}[:#]? {0,2}[a-z]{0,3}\d(?:[ .-]?\d){5}/i,
];
const SECRETS = [
  /\b(?:sk|pk|rk)[-_](?=[\w-]{0,40}\d)[\w-]{16}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{30}|\b(?:gh[pousr]|github_pat|hf|gsk|npm)_[A-Za-z\d]{20}|\b(?:xox[abprs]|glpat)-[\w-]{10}/,
  /\beyJ[\w-]{8,512}\.eyJ[\w-]{8}/,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/,
  /\bbearer (?=[\w.-]{0,40}\d)[\w.-]{20}/i,
  /\b(?:password|passcode|passphrase|pin|cvv|api[ _-]?key|token|secret|contrase[nñ]a|clave)(?: (?:is|was|es|era):? | ?[:=] ?)["'«]?(?:\d{3,8}(?! ?\p{L}{3})\b|(?=\S{0,40}\d)(?=\S{0,40}\p{L})[^\s("'-]{6})/iu,
];
/** A password inside an address. Answers are full of made-up ones, so only questions are checked for it. */
const CREDENTIAL_URL = /:\/\/[^\s:/@]{1,64}:[^\s@/]{1,64}@/;

export function questionHoldsPii(text: string): boolean {
  const rest = text.replace(YEARS, " ");
  return (
    [EMAIL, CREDENTIAL_URL, ...PHONES].some((shape) => shape.test(rest)) ||
    text.search(IBAN) >= 0 ||
    answerHoldsPii(text)
  );
}

/** A help desk's phone, address or bank account in an answer is fine. */
export function answerHoldsPii(text: string): boolean {
  const rest = text.replace(IBAN, " ").replace(YEARS, " ");
  return [...NATIONAL_IDS, ...SECRETS].some((shape) => shape.test(rest)) || (rest.match(CARD) ?? []).some(isCard);
}

function isCard(number: string): boolean {
  // The match may have run on into an expiry date.
  const digits = number.replace(/\D/g, "");
  return GROUPED_CARD.test(number.slice(0, 19)) || [digits, digits.slice(0, 16)].some(passesLuhn);
}

function passesLuhn(digits: string): boolean {
  const values = [...digits].reverse().map((digit, i) => Number(digit) * (1 + (i % 2)));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}
