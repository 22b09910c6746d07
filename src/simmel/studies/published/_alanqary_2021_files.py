"""The files of each scenario of the doors, keys and gems study, and their SHA-256."""


def paths(scenario: str) -> list[str]:
    """Its layout, its actions and people's means."""
    names = (
        f"new-scenarios/scenario-{scenario.replace('_', '-')}.pddl",
        f"new-scenarios/actions/{scenario}.dat",
        f"average_human_results_arrays/{scenario}.csv",
    )
    return [f"domains/doors-keys-gems/{name}" for name in names]


DIGESTS = {
    "1_1": (
        "80e94c3330c78bc117be27c1b6f24ea4c04b372682b0c41e9b0fdf7dab0fb90e",
        "19c5f4eeb0f93f071d2a3bf082da42696d9d13e68d4043521761f10bd065d661",
        "d1f2600391721cb514ddb1c643ca95587080fd5fd855e2e13f19c1dfe86384f4",
    ),
    "1_2": (
        "7d7ae993c867f14ed923c9542951c52a56b7b98aac951de4b21103f6c3dc8f40",
        "b8210d8848c090519c591181a0d4bf1ccf2653b57941a563de9248a5ce6eba21",
        "15dc0b0ffee1fc2c288ea4c6a04a7e9133c8b22200d87598677587d147c3a701",
    ),
    "1_3": (
        "5cf8a0d2f02877bb0dda0d8b0916b74a3cc0378ad801b4050e56ab41ed1819f3",
        "7bbde238e59900b614c98ffdddb8d610ab978ad8e4b9b74817affea0ecacddc5",
        "9e27fc7cd4e25adfaa2eb37ec65dbe07297118404ec1734a9bb26578cf96649b",
    ),
    "1_4": (
        "6348af5be0bef12defb8744913702b01da1a4703b306cdc8e80b8142c59c2497",
        "152524ba3964dedd23bfeacfe64bb555f0c055bd025340a6820f6b9e2928ab92",
        "1f7afcf7ed43b48e868bcbd7af96196aae8dcbae35fdbbad5d3e87c326634b46",
    ),
    "2_1": (
        "6d80b6eed4dc95d6ac1ab6c9aa4009e43a6a401625fa4c8aa371331d8548f541",
        "ba2d9ab5d6e3d9c690600daaec5d9151e3f8d8b50ea938eeaf108b31196d6cc2",
        "e75fc9e5ed83b56827df4203bacce50fe9aeaa4cb0950ae37ffa648c1b6ae9b4",
    ),
    "2_2": (
        "c074d83526655e2e85d6aabdb72da2a739419e1f26e4dc3d7c5de64f9604b869",
        "b2a0470774ffe464db0a41b9575278f8aa7f2e633fbdadfb658469f50343fffd",
        "8735db4a136d869267d343646ff38b378cabe6095eb72d77d9d66cef586efab8",
    ),
    "2_3": (
        "3e8d4b778de837e38005cff8c11702a471f7b7ac02faae26655a6d7a4c3c668f",
        "f65a0b134f9ffc45d1602addb3796f737e580a4913d4bb44ba4123e78d8e7636",
        "67700ff8c0abe644d952b4486763944bcf7a7461511bda1c25e847131842c3d0",
    ),
    "2_4": (
        "ad23b1b516fa4a0268705cb17b736fcc60a33e81d987363f482d30ffe4b57784",
        "54ab0f53fb0983b08cdeaab91bea5729999009db9a6f3e2588a98fdbfa6c32c1",
        "9a23cc45991cdc044385fdc0dce1bcc13bdc79ad58106c476604d6a0c483a4e3",
    ),
    "3_1": (
        "b6980965187b4ddb52322e57a9ea5cf0b4d446440b3f1752e3b7236d0315ced8",
        "defb34723c38282da294324c62e639a5253e5d6d7c4b76f547ec1abea53a3dfb",
        "cc66b0b8ee1aac3e29e971c586b8e4331ada623e6af2afef803f80e205aa1954",
    ),
    "3_2": (
        "4a7f91b3e2adccd605f2f7cb026892dca83e99fa2ea3ef5f0d8d87247c53c8b5",
        "15d69029064d6e133d09120d5d692591b1fc54e0dd0c71ef89a0d50ddb5de0a0",
        "590bf26a7dc551370e6d7ede5b8066518c36e9ff97520f9a694be8d6e4bdc759",
    ),
    "3_3": (
        "ec5f861912727f881a6dd41ab3462afedfef65922fc561c9ef736a49b01d6b69",
        "5b4b30a8b2594d40ebcdd8386981c8c07a5ef5a3fdd1245707a14d2d005a4062",
        "a5b18861236ba0f730bbdc74a2f2143094c5495c398c3d9423d7d82c50f7a01b",
    ),
    "3_4": (
        "36067afcc3fa85db3c0285a23f789c3141916df91414873ff1557b3a46c6ede1",
        "0a87f8f22670ae51e8348032b109e67f0078b616e797702a9d77e38a55ac9542",
        "729bb906b777422fc70343e365f099ca63c9240a55ae9605bf3c568d6d5ee8c3",
    ),
    "4_1": (
        "7e8e78afc9a4ea3b99295b8484b569754f164c0f5b3d1522cbd17419e9692338",
        "2a09c62019cfe60613850596c3903706838ff28ab1b4dcf811c6d8f19b55d932",
        "f2892a43906da8aca8e6bfbef95a90474b41093eaf3dec90e6a639f9ffc10a7e",
    ),
    "4_2": (
        "770d111054d3c816733d8c8b17ce0fba471050ec354411e971875dd8378397e6",
        "e732a9fd23491c47f118ecfdc0c8f1e95f325eb5dcaf7e16fcbc43e22354a65b",
        "2c79b0e7ef45c5eafb5a48378d93107222effc0b0214c2da14660e0066e07673",
    ),
    "4_3": (
        "9fca44058d6376cc145800d527bd22491b6073d154f8d8f46e377adfc58d932d",
        "2803ea849106d589c7beff4e0194a08382e080871b31337afb92a190f7b806b1",
        "7411f62f59e77dd5e035752720ebf39b70738b429518649c2efb074d539e4fb1",
    ),
    "4_4": (
        "6348af5be0bef12defb8744913702b01da1a4703b306cdc8e80b8142c59c2497",
        "907e1973417ef1aba95ab9d3ab1229404e3ff7e9c3e06e7b4d12b4bf968738d1",
        "d2175e6c001b59b82929c7604dad81ca5264ce965d7dff85888594efb1c167db",
    ),
}
