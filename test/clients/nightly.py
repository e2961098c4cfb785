"""Keeps a cron workflow with Hera. The argument is the server's URL."""

import sys

from hera.exceptions import HeraException, NotFound
from hera.workflows import Container, CronWorkflow, WorkflowsService
from hera.workflows.models import CronWorkflowResumeRequest, CronWorkflowSuspendRequest, UpdateCronWorkflowRequest

service = WorkflowsService(host=sys.argv[1], namespace="team")

with CronWorkflow(name="nightly", schedule="0 2 30 2 *", entrypoint="main", namespace="team", workflows_service=service) as cron:
    Container(name="main", image="alpine", command=["true"])

print("linted:", cron.lint().spec.schedule)
created = cron.create()
print("created:", created.spec.schedule)
print("listed:", [item.spec.schedule for item in service.list_cron_workflows().items])
print("suspended:", service.suspend_cron_workflow(cron.name, CronWorkflowSuspendRequest()).spec.suspend)

cron.schedule = "0 3 30 2 *"
updated = cron.update()
print("updated:", updated.spec.schedule, updated.spec.suspend)
try:
    service.update_cron_workflow(cron.name, UpdateCronWorkflowRequest(cron_workflow=created))
except HeraException as error:
    print("stale:", error.status_code)

print("resumed:", not service.resume_cron_workflow(cron.name, CronWorkflowResumeRequest()).spec.suspend)
service.delete_cron_workflow(cron.name)
try:
    cron.get()
except NotFound:
    print("missing: NotFound")
