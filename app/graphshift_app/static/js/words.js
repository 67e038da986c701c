// Plain words for the names of the API. A name that is missing here is shown as it is spelled.

const SAMPLES = ["outputs", "known", "paired", "perturbed"];

/** The kinds of experiment, each with the `contents` that it can use: first those that imply it. */
export const EXPERIMENTS = {
  perturbation: {
    short: "perturbations",
    title: "Perturbations",
    about: "Knockouts, drugs or stimuli at known nodes.",
    files: "One table with a column that names what was perturbed; or a table for each target",
    contents: ["perturbed"],
  },
  series: {
    short: "time series",
    title: "A time series",
    about: "Recordings, in which each step drives the next.",
    files: "A table with a row for each time step; one for each run, or with a column of runs",
    contents: ["series"],
    field: "series",
  },
  independent: {
    short: "samples",
    title: "Samples under conditions",
    about: "One or several. The inputs are unknown, but uncorrelated.",
    files: "One table with a column of conditions; or one for each: rest.csv, task.csv, drug.csv …",
    contents: SAMPLES,
    options: { input_model: "independent" },
  },
  known: {
    short: "known inputs",
    title: "Known input statistics",
    about: "Several runs, or processes, each with a known input covariance.",
    files:
      "For each process, its outputs and its input covariance: y1.csv, cx1.csv, y2.csv, cx2.csv …",
    contents: ["known"],
  },
  paired: {
    short: "paired inputs",
    title: "Inputs beside outputs",
    about: "You recorded each stimulus together with its response.",
    files: "Two tables whose rows match: inputs.csv and outputs.csv",
    contents: ["paired"],
  },
  white: {
    short: "white noise",
    title: "Driven by white noise",
    about: "One table is enough, and gives an undirected network.",
    files: "One table of outputs, or their covariance: outputs.csv or output_covariance.csv",
    contents: SAMPLES,
    options: { input_model: "white" },
  },
  filter: {
    short: "known H",
    title: "A response matrix H",
    about: "You have the total effects, and want the direct ones.",
    files: "One square table, whose row i and column j hold the effect of j on i: filter.csv",
    contents: ["filter"],
    field: "filter",
  },
};

/** The roles of a table's columns, with the option that gives each. */
export const ROLES = {
  node: { label: "Node" },
  condition: { label: "Condition", option: "condition_column" },
  target: { label: "What was perturbed", option: "target_column" },
  run: { label: "Run or subject", option: "run_column" },
  time: { label: "Time", option: "time_column" },
  covariate: { label: "Adjust for it", option: "covariates" },
  group: { label: "Compare its groups", option: "by" },
  unused: { label: "Not used" },
  batch: { label: "Batch" },
  id: { label: "Name of the row" },
};

export const FIELDS = {
  table: "Table of samples",
  observations: "Outputs",
  inputs: "Inputs, row by row",
  samples: "Number of samples",
  input_samples: "Number of input samples",
  series: "Time series",
  filter: "Response matrix H",
  filter_error: "Errors of H",
  bundle: "Everything (a bundle)",
  nodes: "Node labels",
};

const SWITCH = { auto: "Let the data decide", true: "Yes", false: "No" };

export const OPTIONS = {
  signed: { common: true, label: "Can one node inhibit another?", choices: SWITCH },
  symmetric: { common: true, label: "Is the network undirected?", choices: SWITCH },
  self_loops: { common: true, label: "Can a node drive itself?", choices: SWITCH },
  false_edge_risk: { common: true, label: "Chance of any false edge" },
  control: { label: "Name of the controls" },
  missing_values: { label: "Values that mean a gap" },
  transform: {
    label: "Scale of the readings",
    choices: { auto: SWITCH.auto, none: "As they are", log: "Logarithms" },
  },
  max_lag: { label: "Longest delay" },
  method: { label: "Method", choices: { joint: "Joint fit", two_step: "The paper’s two steps" } },
  filter_family: {
    label: "How signals spread",
    choices: {
      auto: SWITCH.auto,
      polynomial: "In a few hops (polynomial)",
      iir: "With feedback (IIR)",
      heat: "By diffusion (heat)",
    },
  },
  order: { label: "Number of hops" },
  shift_type: {
    label: "Kind of matrix",
    choices: { normalized_laplacian: "Normalised Laplacian" },
  },
  scale: {
    label: "Scale of the weights",
    choices: {
      auto: SWITCH.auto,
      max: "The largest is 1",
      first_column: "The first column sums to 1",
      natural: "Natural units",
    },
  },
  cost: { choices: { l1: "Sum of weights (l1)", l0: "Number of edges (l0)" } },
  forbidden_edges: { label: "Edges known to be absent" },
  required_edges: { label: "Edges known to be present" },
  tiers: { label: "Order of the nodes" },
  within_tiers: { label: "Can an edge stay within a tier?", choices: SWITCH },
  time_limit: { label: "Time limit" },
  density: { common: true, label: "Density of the network" },
  noise: { common: true, label: "Sensor noise" },
};

export const FORMATS = {
  csv: "Edges (CSV)",
  candidates: "Candidates (CSV)",
  graphml: "GraphML",
  json: "JSON",
  npz: "NumPy (npz)",
  mat: "MATLAB",
};

export const NOTES = { non_gaussian: "Not Gaussian", log_scale: "Logarithms" };
