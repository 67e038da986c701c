// A job as the curl and Python calls that would send it. Every name is quoted, to stay text.
// A part is `[field, value]`, whose value is a file `{ name }`, a count as text, or "" for none.

const isEmpty = (object) => Object.keys(object).length === 0;

const shell = (text) => (/^[\w@=:/.,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** curl reads `;` and `,` in a file name as its own syntax, unless the name is in double quotes. */
const curlFile = (name) => (/^\w[\w./-]*$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);

export function curlCall({ parts, options, example }, { url, keyed }) {
  const curl = `curl -sS${keyed ? ' -H "Authorization: Bearer $GRAPHSHIFT_API_KEY"' : ""}`;
  const form = parts.map(([field, value]) => `-F ${shell(`${field}=${value.name ? `@${curlFile(value.name)}` : value}`)}`);
  if (!isEmpty(options)) form.push(`--form-string ${shell(`options=${JSON.stringify(options)}`)}`);
  const pairs = d3.range(0, form.length, 2).map((k) => `  ${form.slice(k, k + 2).join(" ")}`);
  return [
    example && `${curl} -o ${shell(parts[0][1].name)} ${shell(`${url}/v1/example?experiment=${example}`)}`,
    [`${curl} ${shell(`${url}/v1/jobs`)}`, ...pairs].join(" \\\n"),
    "# The reply holds an id. Put it in for ID, to wait and to fetch the result:",
    `${curl} ${shell(`${url}/v1/jobs/ID?wait=600`)}`,
    `${curl} ${shell(`${url}/v1/jobs/ID/result`)} -o result.json`,
  ]
    .filter(Boolean)
    .join("\n");
}

function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}

export function pythonCall({ parts, options }, { url, keyed, processFields }) {
  const argument = (field, value) => `${field}=${value.name ? python(value.name) : value}`;
  const processes = [];
  const others = [];
  for (const [field, group] of d3.group(parts, ([field]) => field)) {
    group.forEach(([, value], k) => {
      const target = processFields.includes(field) ? (processes[k] ??= []) : others;
      if (value) target.push(argument(field, value));
    });
  }
  const listed = processes.map((fields) => `        graphshift.Process(${fields.join(", ")}),`);
  const settings = Object.entries(options).map(([name, value]) => `${name}=${python(value)}`);
  return [
    "import graphshift",
    "",
    `client = graphshift.Client(${python(url)})${keyed ? "  # Reads GRAPHSHIFT_API_KEY." : ""}`,
    "result = client.infer(",
    ...(listed.length ? ["    [", ...listed, "    ],"] : []),
    ...[...others, ...settings].map((line) => `    ${line},`),
    ")",
    "print(result)",
  ].join("\n");
}
