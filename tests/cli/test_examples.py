"""The examples run, and the schema says what the program does."""

import json
import re

import jsonschema
from harness import SOURCE, STAR, CommandTest, scenario

SCHEMA = json.loads((SOURCE / "scenarios" / "scenario.schema.json").read_text())
EXAMPLES = sorted((SOURCE / "scenarios" / "examples").glob("*.json"))
# These take up to a minute at full size.
REDUCED_EXAMPLES = {
    "roce.json": {"ranks": 16},
    "parallel_split.json": {"ranks": 128, "workload": {"transformer": {
        "layers": 16, "hidden": 1024, "sequence": 512, "global_batch": 16, "tensor_parallel": 8,
        "pipeline_parallel": 8}}}}
UNKNOWN = {"q" * 40: 1}


def load(path):
    return json.loads(re.sub(r"(?m)^\s*//.*", "", path.read_text()))


def keys_of(definition):
    return set(definition["properties"]) - {"comment", "$schema"}


class Examples(CommandTest):
    def test_each_answers_its_question(self):
        self.assertGreaterEqual(len(EXAMPLES), 6)
        for path in EXAMPLES:
            with self.subTest(path.name):
                changes = REDUCED_EXAMPLES.get(path.name)
                study = self.write(path.name, {**load(path), **changes}) if changes else path
                results = json.loads(self.collsim("run", study, "--json", "-").stdout)
                self.assertTrue(results["name"].endswith("?"))
                self.assertEqual({row["verdict"] for row in results["results"]}, {"passed"})


class Schema(CommandTest):
    def choices(self, contents):
        """What the program offers in place of a word that is like none that it knows."""
        message = self.run_study(contents, status=2).stderr
        return set(message.partition("choose from ")[2].strip().split(", "))

    def test_it_takes_the_examples_and_presets(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        for path in EXAMPLES:
            jsonschema.validate(load(path), SCHEMA)
        for path in (SOURCE / "platform" / "presets").glob("*.json"):
            jsonschema.validate(scenario(platform=load(path)), SCHEMA)

    def test_it_takes_sweeps_of_every_shape(self):
        swept = scenario(
            platform=["hdr", {**STAR, "topology": ["fat_tree"], "down": [[2, 2], [4]]}], ranks=["2..3"],
            placement=["cyclic", [3, 2, 1], {"policy": "random"}], noise=[None, {"jitter": [0, "1us"]}],
            arrivals=[None, {"distribution": "uniform", "max": 1e-6}], size=[8], in_place=[True],
            algorithm=[{"name": "recursive_multiplying", "radix": [3]}], variants={"v": {"op": None}})
        jsonschema.validate(swept, SCHEMA)
        self.assertEqual(len(self.rows(swept)), 3 * 2 * 3 * 3 * 2)

    def test_it_refuses_what_the_program_does(self):
        for bad in (scenario(rank=4), scenario(ranks="many"), scenario(collective="allredcue"),
                    scenario(platform={**STAR, "bandwidth": 100}), scenario(size=-1),
                    scenario(placement="round"), scenario(variants={"v": {"platform": {"down": "8"}}})):
            with self.subTest(bad):
                self.assertFalse(jsonschema.Draft7Validator(SCHEMA).is_valid(bad))
                self.run_study(bad, status=2)

    def test_it_has_the_programs_keys(self):
        definitions = SCHEMA["definitions"]
        self.assertEqual(self.choices(UNKNOWN), keys_of(SCHEMA))
        studies = {key: scenario(**{key: UNKNOWN}) for key in ("platform", "placement", "noise")}
        for name, keys in {"inner": {"inner": UNKNOWN}, "sharp": {"sharp": UNKNOWN}, "background": {"background": UNKNOWN},
                           "size_factor": {"size_factors": [UNKNOWN]}, "protocol": {"protocols": [UNKNOWN]},
                           "slow_link": {"slow_links": [UNKNOWN]}, "slow_host": {"slow_hosts": [UNKNOWN]},
                           "stream": {"background": {"streams": [UNKNOWN]}}}.items():
            studies[name] = scenario(platform={**STAR, **keys})
        studies["fault"] = scenario(algorithm=None, chain=["sharp"], faults=[UNKNOWN])
        studies["active_set"] = scenario(collective="shmem_reduce", active_set=UNKNOWN)
        for name, study in studies.items():
            self.assertEqual(self.choices(study), keys_of(definitions[name]), name)

        kinds = definitions["arrivals"]["properties"]["distribution"]["enum"]
        keys = [self.choices(scenario(arrivals={"distribution": kind, **UNKNOWN})) for kind in kinds]
        self.assertEqual(set().union(*keys), keys_of(definitions["arrivals"]))

    def test_it_has_the_programs_names(self):
        def names(definition, key):
            return set(definition["properties"][key]["anyOf"][0]["enum"]) - {None, "all", "shmem_reduce"}

        (word,) = UNKNOWN
        for key in ("collective", "model", "mode"):
            self.assertEqual(self.choices(scenario(**{key: word})), names(SCHEMA, key))
        self.assertEqual(self.choices(scenario(platform={"topology": word})),
                         names(SCHEMA["definitions"]["platform"], "topology"))
