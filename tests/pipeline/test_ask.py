import pandas as pd

import stancemap


def test_ask_matches_a_run_that_includes_the_target(finished_study, study_inputs, tmp_path):
    others = [target for target in finished_study.config.targets if target.name != "river nomads"]
    study = stancemap.run(
        study_inputs.posts, tmp_path, settings=study_inputs.settings | {"targets": others}
    )
    results = study.stances

    asked = study.ask("river nomads")
    expected = finished_study.stances.query("target == 'river nomads'").reset_index(drop=True)
    assert asked["stance"].notna().all()
    pd.testing.assert_frame_equal(
        *(table.query("method == 'combined'") for table in (asked, expected)),
        check_dtype=False,
        atol=0.002,
    )
    pd.testing.assert_frame_equal(study.stances, results)


def test_ask_handles_stored_and_unmentioned_targets(study):
    asked = study.ask("the Tide Tax", "glass miners")
    known = study.stances.query("target == 'the tide tax'")
    assert asked["stance"].head(len(known)).tolist() == known["stance"].tolist()
    unknown = asked.query("target == 'glass miners'")
    assert len(unknown) == len(known)
    assert set(unknown["support"]) == {"none"}
    assert unknown["stance"].isna().all()
