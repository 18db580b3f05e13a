"""Names as Nomad's server reads them: of keys, jobs and services.

Source: hashicorp/nomad, api/services.go, nomad/structs/services.go and
nomad/job_endpoint_hook_connect.go.
"""

import re

from postrender.yamltext import Place


def field(place: Place, name: str) -> Place:
    """Nomad matches keys without regard to case, and the last one wins."""
    spellings = [key for key in place.mapping if key.lower() == name.lower()]
    return place / (spellings[-1] if spellings else name)


def job_name(job: Place) -> str:
    return field(job, "Name").text or field(job, "ID").text or ""


def service_name(job: Place, group: Place, service: Place) -> str:
    """With its variables resolved, and its default if it has none."""
    of_job, of_group = job_name(job), field(group, "Name").text or ""
    variables = {
        "JOB": of_job,
        "TASKGROUP": of_group,
        "TASK": "group",
        "BASE": f"{of_job}-{of_group}-group",
        "NOMAD_JOB_NAME": of_job,
        "NOMAD_JOB_ID": field(job, "ID").text or of_job,
        "NOMAD_GROUP_NAME": of_group,
    }
    for key, value in (field(job, "Meta").texts | field(group, "Meta").texts).items():
        name = re.sub(r"[^\w.]", "_", key, flags=re.ASCII)
        variables[f"NOMAD_META_{name}"] = variables[f"NOMAD_META_{name.upper()}"] = value
    written = field(service, "Name").text or "${JOB}-${TASKGROUP}"
    return re.sub(r"\$\{([\w.-]+)\}", lambda found: variables.get(found[1], found[0]), written)
