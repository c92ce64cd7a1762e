# The entry point in a clone. `include:` would discard the default target of workflow/Snakefile.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
