from glob import glob

from setuptools import find_packages, setup

NAME = "depth_ped_detector"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={f"{NAME}.models": ["*.npz", "*.md"], f"{NAME}.ros": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{folder}", glob(f"{folder}/*.*")) for folder in ("launch", "config", "rviz")),
    ],
    entry_points={
        "console_scripts": [
            "detector_node = depth_ped_detector.ros.node:main",
            "guard_node = depth_ped_detector.ros.guard:main",
            "depth-ped = depth_ped_detector.cli:main",
        ]
    },
)
