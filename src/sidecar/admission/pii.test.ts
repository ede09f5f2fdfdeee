import { expect, test } from "vitest";
import { answerHoldsPii, questionHoldsPii } from "./pii.ts";

test.each([
  "escribe a ana.ruiz@example.es",
  "call +34 612 34 56 78",
  "call (202) 555-0143",
  "mi móvil es 612 345 678",
  "es el 612345678",
  "pay ES91 2100 0418 4502 0005 1332",
  "pay GB82WEST12345698765432",
  "open postgres://ana:hunter2@db/x",
])("%j keeps out a question, but not an answer", (text) => {
  expect([questionHoldsPii(text), answerHoldsPii(text)]).toEqual([true, false]);
});

test.each([
  "card 4111 1111 1111 1111 12/29",
  "card 4111111111111111",
  "card 3782 822463 10005",
  "DNI 12345678Z",
  "NIE X1234567L",
  "SSN 078-05-1120",
  "CURP GOMC800101HDFRRL09",
  "RUT 12.345.678-5",
  "mi cédula es 1.020.304.050",
  `key sk-${"a1".repeat(12)}`,
  `key AKIA${"A".repeat(16)}`,
  "my password is hunter22",
  "mi PIN es 4821",
  "-----BEGIN RSA PRIVATE KEY-----",
])("%j keeps out both", (text) => {
  expect([questionHoldsPii(text), answerHoldsPii(text)]).toEqual([true, true]);
});

test.each([
  "git clone git@github.com:org/repo",
  "npm install react@18.2.0",
  "is 1000000000 a billion",
  "pi is 3.14159265358979",
  "due on 2027-01-04",
  "compare 2019 2020 2021 2022",
  "ping 192.168.100.200",
  "my password is expired",
  "the PIN is 4 digits",
  "use sk-... as the key",
  "la población es de 47.000.000",
])("%j keeps out neither", (text) => {
  expect([questionHoldsPii(text), answerHoldsPii(text)]).toEqual([false, false]);
});
