"""Settings for running on a Slurm cluster."""

from pydantic import Field

from stancemap.config.section import Section


class Slurm(Section):
    """Resource requests of each Slurm job. They are part of no stage's fingerprint."""

    partition: str = Field("", description="The partition. Empty: the cluster's default.")
    gpu_partition: str = Field("", description="The partition for model jobs, if it is another.")
    account: str = Field("", description="The account to charge, if the cluster needs one.")
    gpus: int = Field(1, ge=0, le=1, description="GPUs for each job that runs a model: 1 or 0.")
    cpus: int = Field(4, ge=1, description="CPU cores for each job.")
    memory_gb: int = Field(16, ge=1, description="Memory for each job, in gigabytes.")
    minutes: int = Field(
        240,
        ge=5,
        description="Time limit of each job. One that reaches it is requeued and resumes.",
    )
    max_jobs: int = Field(
        100, ge=1, description="The largest job array. Further shards share its jobs."
    )
    retries: int = Field(
        5, ge=0, description="How often a job that was cancelled or lost is submitted again."
    )
    options: dict[str, str | int] = Field(
        default={},
        description='Further sbatch options, such as {qos = "low", constraint = "a100"}.',
    )
