// What the server offers, read from its OpenAPI document so that the page repeats none of it.

import { json } from "./api.js";

export async function loadSchema() {
  const { paths, components } = await json("openapi.json");
  const parts = paths["/v1/jobs"].post.requestBody.content["multipart/form-data"].schema.properties;
  const { schemas } = components;
  const isFile = (field) => (parts[field].items ?? parts[field]).format === "binary";
  const optionsOf = (model) =>
    Object.entries(model.properties).map((entry) => option(entry, model.required));
  const [options] = schemas.JobRequest.properties.options.anyOf;
  return {
    keyed: Boolean(components.securitySchemes),
    formats: schemas.Format.enum,
    // A count may come in a file of its own, too.
    fields: Object.keys(parts).filter((f) => isFile(f) || parts[f].items?.type === "integer"),
    processFields: Object.keys(schemas.ProcessRequest.properties),
    options: optionsOf(options.$ref ? schemas[options.$ref.split("/").pop()] : options),
    planOptions: optionsOf(schemas.PlanOptions),
  };
}

/** An option with its `choices`, if it has a list of them, and else its type and bounds. */
function option([name, property], required = []) {
  const variants = (property.anyOf ?? [property]).filter(({ type }) => type !== "null");
  const choices = variants.flatMap((variant) =>
    variant.type === "boolean" ? [true, false] : (variant.enum ?? variant.const ?? []),
  );
  return {
    ...variants[0],
    name,
    choices,
    required: required.includes(name),
    description: property.description,
    default: property.default ?? null,
  };
}

/** The values that differ from the defaults. */
export function changedOptions(schema, values) {
  const differs = ({ name, default: usual }) =>
    name in values && JSON.stringify(values[name]) !== JSON.stringify(usual);
  return Object.fromEntries(schema.options.filter(differs).map(({ name }) => [name, values[name]]));
}
