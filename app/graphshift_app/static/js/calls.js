// A job as the curl and Python calls that would send it. Every name is quoted, to stay text.
// A part is `[field, value]`, whose value is a file `{ name }`, a text, or "" for none.

import { OUTPUTS } from "./form/pairing.js";

const isEmpty = (object) => Object.keys(object).length === 0;

const shell = (text) =>
  /^[\w@=:/.,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** curl reads `;` and `,` in a file name as its own syntax, unless the name is in double quotes. */
const curlFile = (name) =>
  /^\w[\w./-]*$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;

export function curlCall({ parts, options, example }, { url, keyed }) {
  const curl = `curl -sS${keyed ? ' -H "$key"' : ""}`;
  const form = parts.map(([field, value]) =>
    value.name
      ? `-F ${shell(`${field}=@${curlFile(value.name)}`)}`
      : `--form-string ${shell(`${field}=${value}`)}`,
  );
  if (!isEmpty(options)) form.push(`--form-string ${shell(`options=${JSON.stringify(options)}`)}`);
  return [
    `url=${shell(url)}`,
    keyed && 'key="Authorization: Bearer $GRAPHSHIFT_API_KEY"',
    example &&
      `${curl} "$url/v1/example?experiment=${example}" \\\n  -o ${shell(parts[0][1].name)}`,
    [`${curl} "$url/v1/jobs" -o job.json`, ...form].join(" \\\n  "),
    `id=$(cut -d '"' -f 4 job.json)`,
    `${curl} "$url/v1/jobs/$id?wait=3600"`,
    `${curl} "$url/v1/jobs/$id/result" -o result.json`,
  ]
    .filter(Boolean)
    .join("\n");
}

function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}

/** A count and a list of nodes are written the same in Python; targets are a text. */
function argument(field, value) {
  if (field === "targets") return python(value || []);
  return value.name ? python(value.name) : value;
}

export function pythonCall({ parts, options, example }, { url, keyed, processFields }) {
  const hasProcesses = parts.some(([field]) => OUTPUTS.includes(field));
  const processes = [];
  const others = [];
  for (const [field, group] of d3.group(parts, ([field]) => field)) {
    const values = group.map(([, value]) => argument(field, value));
    if (hasProcesses && processFields.includes(field))
      values.forEach((value, k) => value && (processes[k] ??= []).push(`${field}=${value}`));
    else others.push(`${field}=${values.length > 1 ? `[${values.join(", ")}]` : values[0]}`);
  }
  const listed = processes.map((fields) => `        graphshift.Process(${fields.join(", ")}),`);
  const settings = Object.entries(options).map(([name, value]) => `${name}=${python(value)}`);
  const fetched = [
    `reply = client.request("GET", "/v1/example?experiment=${example}")`,
    `with open(${python(parts[0][1].name)}, "wb") as file:`,
    "    file.write(reply.content)",
  ];
  return [
    "import graphshift",
    "",
    ...(keyed ? ["# The key is read from GRAPHSHIFT_API_KEY."] : []),
    `client = graphshift.Client(${python(url)})`,
    ...(example ? fetched : []),
    "result = client.infer(",
    ...(listed.length ? ["    [", ...listed, "    ],"] : []),
    ...[...others, ...settings].map((line) => `    ${line},`),
    ")",
    "print(result)",
  ].join("\n");
}
