// Reads a list of [command, input, answer] from standard input, and prints each way in which an answer departs from
// docs/schema.json. A field that the schema does not describe is such a way.

import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const { $defs } = JSON.parse(readFileSync(new URL("../../docs/schema.json", import.meta.url), "utf8"));

function validatorOf(command) {
  const definitions = structuredClone($defs);
  // A command that refers to a result has that result's fields beside its own.
  const own = definitions[command];
  if (own.$ref) {
    const result = definitions[own.$ref.replace("#/$defs/", "")];
    Object.assign(own.properties, result.properties);
    own.required.push(...result.required.filter((field) => !own.required.includes(field)));
    delete own.$ref;
  }
  for (const definition of Object.values(definitions)) definition.additionalProperties = false;
  const ajv = new Ajv({ allErrors: true, strictTypes: false });
  return ajv.compile({ $ref: `#/$defs/${command}`, $defs: definitions });
}

const validators = {};
for (const [command, input, answer] of JSON.parse(readFileSync(0, "utf8"))) {
  const validate = (validators[command] ??= validatorOf(command));
  if (validate(answer)) continue;
  for (const { instancePath, message, params } of validate.errors) {
    console.log(`${command} on ${input}: ${instancePath} ${message} ${JSON.stringify(params)}`);
  }
}
