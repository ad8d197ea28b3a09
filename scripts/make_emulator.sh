#!/usr/bin/env bash
# Remake the shipped emulator from grids/. Parts that are already there are not computed again.
# The two tables hold stars where earlier emulators erred most; scripts/choose_refinements.py draws more.
set -euo pipefail
cd "$(dirname "$0")/.."

lyrae grid grids/training --stars 5000
lyrae grid grids/refined-1 --table grids/refined-1.csv
lyrae grid grids/refined-2 --table grids/refined-2.csv
lyrae grid grids/validation --stars 1000 --seed 1
lyrae grid grids/test --stars 1000 --seed 2

lyrae train grids/training grids/refined-1 grids/refined-2 --validation grids/validation -o src/lyrae/data/emulator.npz
