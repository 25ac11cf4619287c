/** @type {{title: string, description: string, sample: string, spec: Api.Spec}[]} */
export const presets = [
  {
    title: "High score",
    description: "Each player's best, this week and of all time.",
    sample: "128,450",
    spec: { periods: ["week", "all"] },
  },
  {
    title: "Fastest lap",
    description: "The lowest time wins, to the millisecond.",
    sample: "83.456",
    spec: { order: "asc", decimals: 3 },
  },
  {
    title: "Monthly points",
    description: "Points add up, and start again each month.",
    sample: "+25",
    spec: { op: "add", periods: ["month"] },
  },
  {
    title: "League table",
    description: "By points, then goal difference, then goals.",
    sample: "3 · 2 · 4",
    spec: { op: "add", ranks: "shared", columns: [{ name: "points" }, { name: "difference" }, { name: "goals" }] },
  },
  {
    title: "Rating",
    description: "The latest rating, with tiers by percentile.",
    sample: "1,850",
    spec: {
      op: "set",
      ranks: "shared",
      tiers: [
        { name: "gold", top_percent: 5 },
        { name: "silver", top_percent: 20 },
        { name: "bronze", top_percent: 50 },
      ],
    },
  },
  {
    title: "Weekly divisions",
    description: "Groups of 30 that promote and demote.",
    sample: "▲5 ▼5",
    spec: { op: "add", periods: ["week"], league: { divisions: ["bronze", "silver", "gold"], size: 30, promote: 5, demote: 5 } },
  },
];
