"""Expands each NAME.j2.yaml at the top of the tree into NAME.yaml."""
import argparse
import pathlib

import jinja2
import yaml

parser = argparse.ArgumentParser()
parser.add_argument("-r", type=pathlib.Path)
parser.add_argument("-n", type=pathlib.Path)
args = parser.parse_args()
values = {"roles": yaml.safe_load(args.r.read_text()), "networks": yaml.safe_load(args.n.read_text())}
for source in pathlib.Path().glob("*.j2.yaml"):
    text = jinja2.Template(source.read_text(), undefined=jinja2.StrictUndefined, trim_blocks=True).render(values)
    pathlib.Path(source.name.replace(".j2.", ".")).write_text(text)
