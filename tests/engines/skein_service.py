"""Runs a Skein service from a packed environment. Usage: skein_service.py ARCHIVE FOLDER"""

import json
import sys
import time

import skein

environment, folder = sys.argv[1:]
counter = skein.Service(
    instances=2,
    resources=skein.Resources(memory=256, vcores=1),
    files={"env": environment, "words": folder},
    script="source env/bin/activate; python -m count words/*",
)
specification = skein.ApplicationSpec(
    name="count words",
    master=skein.Master(resources=skein.Resources(512, 1)),
    services={"counter": counter},
)
with skein.Client(security=skein.Security.new_credentials()) as client:
    application = client.submit(specification)
    while (report := client.application_report(application)).final_status == "UNDEFINED":
        time.sleep(0.2)
print(json.dumps({"status": str(report.final_status), "diagnostics": report.diagnostics}))
