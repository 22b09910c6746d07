"""The files of the Virtual Tools study, and their SHA-256."""

from simmel.studies import github

PEOPLE = "data/original_levels/humans/FullGameSuccessData.csv"
AUTHORS_MODEL = "data/original_levels/models/ssup_full.csv"
_LEVELS = {
    "Basic": "bf449c5baa8d1be02f0893e51cd95ae560d42e3a64f65f9df263ab335ad60465",
    "Bridge": "1f2bf8a5a98b21ee513abe03c90f98375212bb0628f44b5d4a6c7ab390dce8bd",
    "Catapult": "cd882806c6935f429a3d9afac7492b201c48fc7ddae594b3a7352d90b1cfbcba",
    "Chaining": "db51f3051ed7a491dbf265eb2ee6c7ca9ff2289290105cb91c04c8f4421bb484",
    "Falling_A": "8dc6540bf693b35b7ab050e765c31c23a0b8a6cecd2cc0e6c78aef68b8e924da",
    "Falling_B": "22bb9712677e9af6235cb2564a55cc7bfe8ab92205f8b309a9d04c2aeb5608ef",
    "Gap": "e5fd841dbdf67a2ca7084b4759080d74094899759c77d297e7b1b6bc02e80394",
    "Launch_A": "eeb10c0585e7d9d4bc4c4a8b81f678d97ce1a125113768fb92c488243fdc93d3",
    "Launch_B": "8994e0596d9906af2d547e07bd46abfbe4251632a97a38ee4cb5fd9c9c213d80",
    "Prevention_A": "97323d78975d9f004948d5c9d8f244d29dd5edb396811c6741fc5a3f7b07220c",
    "Prevention_B": "b513565ca02536f58db405d084004b956bd1eaee19c59f6a38eb22a075b7f519",
    "SeeSaw": "fe1d748374ec257baffe7089414939892f73bb4198227e1b5a69484e697d3cad",
    "Shafts_A": "92e1b7614a00a2966f4ab5c991b11032d4646e6a8605e3476362b0ca1067883d",
    "Shafts_B": "dff050ee00e041fc60a631e1a7476d234848e99428b3b7326c5c20785e7cbdaa",
    "Table_A": "29d0d5907cc44e9e0610ca9878105da9cfd642508a083ebe760c08ea99ff8d69",
    "Table_B": "f2ddbc055db6337a5693aff66d6dad2fc3ffda828023a3589a741d7048440e0c",
    "Towers_A": "2e7eda2fb305d71711a566ff0056acb5140561056dec1e477c5d4d7415095677",
    "Towers_B": "32636bc6b964e7193fa80333649613841ea4eaf6928c5d62ad9f70e50c89ba2d",
    "Unbox": "c04b00a49e56ec8bef4336ed331c650e27c31fb854a79021531d833002837cee",
    "Unsupport": "77960dc44986f93721887a210050c37a7c20d12f91e23fa68ca2d2ef6605ed99",
}
LEVELS = {name: f"trials/toolpickers/core/{name}.json" for name in _LEVELS}

REPOSITORIES = [
    github(
        "kasmith/virtual-tools-backbone",
        "4e5dcf8e3713fc34f06bf6899f7c28ebc811dd6d",
        {LEVELS[name]: digest for name, digest in _LEVELS.items()},
    ),
    github(
        "k-r-allen/tool-games",
        "7ecea95efb3d61370779b274292db26728df53ae",
        {
            PEOPLE: "dbc851372184055c01803a1ab4445d0d72fedaf07400da5644c34e339fe59d3d",
            AUTHORS_MODEL: "0a76cd34a656d0988329e9a5573e3c8933c5e606c126b34a21b745112d4e48b2",
        },
    ),
]
