# Makes the jobs of this directory's rules start warm, sets their priority, and adds three params to them:
#
#   seed     for a rule with the wildcard seed_directory
#   code     a hash of the rule's script and of every module that it imports
#   lineage  a hash of the params of the job and of all upstream jobs
from uptake.pipeline.forking.rules import fork_rules
from uptake.pipeline.lineage import add_lineage


def find_script(script_rule):
    """Return the script's local path. For a module from a remote repository, that is a cached copy."""
    source_file = script_rule.basedir.join(script_rule.script)
    path = Path(str(source_file))
    return path.resolve() if path.exists() else Path(workflow.sourcecache.get_path(source_file))


OWN_RULES = [each for each in workflow.rules if each.is_script and str(each.basedir) == str(workflow.current_basedir)]

# Each `use rule` statement parses this file again, and must not change the rules of an earlier one.
SCRIPTS = {each: find_script(each) for each in OWN_RULES if "code" not in each.params.keys()}

for script_rule, script_path in SCRIPTS.items():
    script_rule.set_params(code=hash_source(script_path))
    if "seed_directory" in script_rule.wildcard_names:
        script_rule.set_params(seed=get_seed)
    # A job that covers a whole dataset is long, or others wait for it. Started late, it would leave cores idle.
    if script_rule.wildcard_names <= {"dataset", "seed_directory"}:
        script_rule.priority = script_rule.priority or 1

add_lineage(SCRIPTS, producers=OWN_RULES)
fork_rules(workflow, SCRIPTS)
