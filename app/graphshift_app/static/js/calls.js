// A job as the curl and Python calls that would send it. Every name is quoted, to stay text.
// A part is `[field, value]`, whose value is a file `{ name }`, a count as text, or "" for none.

const isEmpty = (object) => Object.keys(object).length === 0;

const shell = (text) =>
  /^[\w@=:/.,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** curl reads `;` and `,` in a file name as its own syntax, unless the name is in double quotes. */
const curlFile = (name) =>
  /^\w[\w./-]*$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;

export function curlCall({ parts, options, example }, { url, keyed }) {
  const curl = `curl -sS${keyed ? ' -H "$key"' : ""}`;
  const form = parts.map(
    ([field, value]) =>
      `-F ${shell(`${field}=${value.name ? `@${curlFile(value.name)}` : value}`)}`,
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

export function pythonCall({ parts, options, example }, { url, keyed, processFields }) {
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
