import { indexWords, isReplaced, type Text } from "./text.ts";

/** Each unit's spellings, its dimension and its size in that dimension's first unit. */
const UNITS: readonly (readonly [names: string, dimension: string, size: number])[] = [
  ["ms millisecond milliseconds milisegundo milisegundos", "time", 0.001],
  ["s sec secs second seconds seg segundo segundos", "time", 1],
  ["min mins minute minutes minuto minutos", "time", 60],
  ["h hr hrs hs hour hours hourly hora horas", "time", 3600],
  ["day days daily dia dias diario diaria", "time", 86_400],
  ["week weeks wk wks weekly semana semanas semanal", "time", 604_800],
  ["fortnight quincena", "time", 1_209_600],
  ["month months mo monthly mes meses mensual", "time", 2_592_000],
  ["trimestre trimestral quarterly", "time", 3 * 2_592_000],
  ["semestre semestral", "time", 6 * 2_592_000],
  ["year years yr yrs yo yearly annual año años ano anos anual", "time", 12 * 2_592_000],
  ["decade decada", "time", 120 * 2_592_000],
  ["mm millimetre millimetres millimeter millimeters milimetro milimetros", "length", 0.001],
  ["cm centimetre centimetres centimeter centimeters centimetro centimetros", "length", 0.01],
  ["m metre metres meter meters metro metros", "length", 1],
  ["km kms kilometre kilometres kilometer kilometers kilometro kilometros", "length", 1000],
  ["inch inches pulgada pulgadas", "length", 0.0254],
  ["ft foot feet pie pies", "length", 0.3048],
  ["yard yards yarda yardas", "length", 0.9144],
  ["mile miles mph milla millas", "length", 1609.344],
  ["mg milligram milligrams miligramo miligramos", "mass", 0.001],
  ["g gr gram grams gramo gramos", "mass", 1],
  ["kg kgs kilo kilos kilogram kilograms kilogramo kilogramos", "mass", 1000],
  ["ton tons tonne tonnes tonelada toneladas", "mass", 1e6],
  ["oz ounce ounces onza onzas", "ounces", 1],
  // One word for a weight and a currency.
  ["lb lbs pound pounds libra libras £ gbp quid", "ounces", 16],
  ["ml millilitre millilitres milliliter milliliters mililitro mililitros", "volume", 0.001],
  ["l litre litres liter liters litro litros", "volume", 1],
  ["gal gallon gallons galon galones", "volume", 3.785],
  ["kb kilobyte kilobytes", "data", 1e3],
  ["mb meg megs mega megas megabyte megabytes", "data", 1e6],
  ["gb gig gigs giga gigas gigabyte gigabytes", "data", 1e9],
  ["tb tera teras terabyte terabytes", "data", 1e12],
  ["€ eur euro euros", "euro", 1],
  ["usd dollar dollars buck bucks dolar dolares", "dollar", 1],
  ["peso pesos", "peso", 1],
  ["$", "dollar peso", 1],
  ["%", "percent", 1],
];
const UNIT_OF = indexWords(UNITS.map(([names]) => names));
/** People call two weeks "quince días", and a year 365 days. */
const CALENDAR_SLACK = 0.075;

/** Closed classes whose members are never synonyms of each other. */
const CLASSES: readonly ReadonlyMap<string, number>[] = [
  [
    "monday mondays lunes",
    "tuesday tuesdays martes",
    "wednesday wednesdays miercoles",
    "thursday thursdays jueves",
    "friday fridays viernes",
    "saturday saturdays sabado sabados",
    "sunday sundays domingo domingos",
  ],
  [
    "january enero",
    "february febrero",
    "march marzo",
    "april abril",
    "mayo",
    "june junio",
    "july julio",
    "august agosto",
    "september septiembre setiembre",
    "october octubre",
    "november noviembre",
    "december diciembre",
  ],
  [
    "euro euros eur",
    "dollar dollars usd dolar dolares",
    "sterling gbp",
    "yen yenes",
    "pesos",
    "franc francs francos",
    "rupee rupees rupias",
  ],
  ["celsius centigrade centigrados", "fahrenheit", "kelvin"],
  ["hourly", "daily diario diaria", "weekly semanal", "monthly mensual", "yearly annual annually anual"],
  ["north norte", "south sur", "east", "west oeste"],
].map(indexWords);

export function unitOf(token: string | undefined): string | undefined {
  return token !== undefined && UNIT_OF.has(token) ? token : undefined;
}

export function areEqualAmounts(x: number, xUnit: string | undefined, y: number, yUnit: string | undefined): boolean {
  const [a, b] = [xUnit, yUnit].map((unit) => UNITS[UNIT_OF.get(unit ?? "") ?? -1]);
  if (!a || !b || a === b) return x === y;
  if (!a[1].includes(b[1]) && !b[1].includes(a[1]))
    return x === y && [xUnit, yUnit].some((unit) => unit === "m" || unit === "s");
  const slack = a[1] === "time" && Math.min(a[2], b[2]) >= 86_400 ? CALENDAR_SLACK : 1e-9;
  return Math.abs(x * a[2] - y * b[2]) <= slack * Math.abs(x * a[2]);
}

/** Another weekday, month, currency, scale, period or compass point. */
export function membersDiffer(a: Text, b: Text): boolean {
  return CLASSES.some((members) => {
    const [x = [], y = []] = [a, b].map(({ words }) => words.flatMap((word) => members.get(word) ?? []));
    return isReplaced(x, y);
  });
}
