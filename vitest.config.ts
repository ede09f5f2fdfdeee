import { defineConfig } from "vitest/config";

// Tests that start servers run the built code in dist/, as users do, and one file at a time.
const withServers = { globalSetup: "host-tests/support/global-setup.ts", fileParallelism: false, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["src/**/*.test.ts", "host-tests/filter/*.test.ts"],
          testTimeout: 60_000,
          sequence: { groupOrder: 0 },
        },
      },
      {
        extends: true,
        test: {
          name: "host",
          include: ["host-tests/envoy/*.test.ts"],
          testTimeout: 120_000,
          sequence: { groupOrder: 1 },
          ...withServers,
        },
      },
      {
        extends: true,
        test: {
          name: "long",
          include: ["host-tests/long/*.test.ts"],
          testTimeout: 3_600_000,
          sequence: { groupOrder: 2 },
          ...withServers,
        },
      },
      {
        extends: true,
        test: {
          name: "bench",
          include: ["bench/*.test.ts"],
          testTimeout: 3_600_000,
          sequence: { groupOrder: 3 },
          ...withServers,
        },
      },
    ],
  },
});
