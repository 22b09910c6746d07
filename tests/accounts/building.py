import simmel


def net(**variables):
    """A number is a root's probability, and text an equation."""
    forms = {float: "p", int: "p", str: "equals"}
    content = {name: {forms[type(v)]: v} if type(v) in forms else v for name, v in variables.items()}
    return simmel.load({"kind": "net", "variables": content})


def column(answer, name):
    return {cause: row[name] for cause, row in answer.causes.items()}


def election(voters, ayes):
    names = [f"V{index}" for index in range(voters)]
    model = net(**dict.fromkeys(names, 0.5), win=f"sum({', '.join(names)}) > {voters // 2}")
    return model, {name: index < ayes for index, name in enumerate(names)}


ROCKS = net(
    suzy=0.5, billy=0.5, suzy_hits="suzy", billy_hits="billy and not suzy_hits", broken="suzy_hits or billy_hits"
)
THROWN = {"suzy": True, "billy": True}
