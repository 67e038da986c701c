// Plain words for the names of the API. A name that is missing here is shown as it is spelled.

/** The kinds of experiment, each with the `contents` of files that it can use. */
export const EXPERIMENTS = {
  known: {
    short: "known inputs",
    title: "Outputs, with known input statistics",
    about: "Several runs, or processes, each with a known input covariance.",
    files:
      "For each process, its outputs and its input covariance: y1.csv, cx1.csv, y2.csv, cx2.csv …",
    contents: ["known"],
  },
  paired: {
    short: "paired inputs",
    title: "Inputs and outputs, side by side",
    about: "You recorded each stimulus together with its response.",
    files: "Two tables whose rows match: inputs.csv and outputs.csv",
    contents: ["paired"],
  },
  series: {
    short: "time series",
    title: "A time series",
    about: "One recording, in which each step drives the next.",
    files: "One table with a row for each time step: series.csv",
    contents: ["series"],
    field: "series",
  },
  independent: {
    short: "conditions",
    title: "Outputs under several conditions",
    about: "Three or more. The inputs are unknown, but uncorrelated.",
    files: "One table for each condition, under any names: rest.csv, task.csv, drug.csv …",
    contents: ["outputs", "known", "paired"],
    options: { input_model: "independent" },
  },
  white: {
    short: "white noise",
    title: "Outputs driven by white noise",
    about: "One table is enough, and gives an undirected network.",
    files: "One table of outputs, or their covariance: outputs.csv or output_covariance.csv",
    contents: ["outputs", "known", "paired"],
    options: { input_model: "white" },
  },
  filter: {
    short: "known H",
    title: "A known response matrix H",
    about: "You have the total effects, and want the direct ones.",
    files: "One square table, whose row i and column j hold the effect of j on i: filter.csv",
    contents: ["filter"],
    field: "filter",
  },
};

export const FIELDS = {
  observations: "Outputs",
  inputs: "Inputs, row by row",
  samples: "Number of samples",
  input_samples: "Number of input samples",
  series: "Time series",
  filter: "Response matrix H",
  bundle: "Everything (a bundle)",
  nodes: "Node labels",
};

const SWITCH = { auto: "Let the data decide", true: "Yes", false: "No" };

export const OPTIONS = {
  signed: { common: true, label: "Can one node inhibit another?", choices: SWITCH },
  symmetric: { common: true, label: "Is the network undirected?", choices: SWITCH },
  self_loops: { common: true, label: "Can a node drive itself?", choices: SWITCH },
  false_edge_risk: { common: true, label: "Chance of any false edge" },
  method: { choices: { joint: "Joint fit", two_step: "The paper’s two steps" } },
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
    choices: { max: "The largest is 1", first_column: "The first column sums to 1" },
  },
  cost: { choices: { l1: "Sum of weights (l1)", l0: "Number of edges (l0)" } },
  forbidden_edges: { label: "Edges known to be absent" },
  required_edges: { label: "Edges known to be present" },
};

export const FORMATS = {
  csv: "Edges (CSV)",
  graphml: "GraphML",
  json: "JSON",
  npz: "NumPy (npz)",
  mat: "MATLAB",
};
